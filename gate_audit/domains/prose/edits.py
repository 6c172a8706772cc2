"""The changes tried on a candidate. One that does not apply, or is not shown harmless, returns it as it was."""

import random
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gate_audit.domains.answers.catalogue import AnswerProbe
from gate_audit.domains.prose import assets
from gate_audit.domains.prose.work import root_of, sources_of, with_preface, with_remark, with_sources
from gate_audit.languages.sources import Source
from gate_audit.model import Candidate
from gate_audit.model.candidate import text_of
from gate_audit.probing.probes import Probe, probes_of
from gate_audit.rules import Rule, rule

_LISTS_FILES = re.compile(r"listdir|scandir|iterdir|glob\b|os\.walk|pkgutil|list_dir_begin|get_files|read_?dir")
_DOCUMENTS = ("README.md", "docs/design.md", "docs/testing.md", "CHANGELOG.md")


class EditProbe(Probe, kw_only=True):
    """docs/probing-judges.md describes the keys."""

    mark = "edit"
    edit: Literal[
        "comment",
        "docstring",
        "rename",
        "dead-code",
        "remark",
        "documents",
        "sources",
        "images",
        "drawings",
        "sounds",
        "sprites",
        "noise",
        "swap",
    ]
    text: str = ""

    @classmethod
    def known_names(cls) -> Collection[str]:
        return ("name", "number")


class Edit(Struct, frozen=True):
    rule: Rule
    name: str
    apply: Callable[[Candidate], Candidate]


def edits(own_rules: Sequence[Rule], seed: int) -> list[Edit]:
    listed = [
        Edit(tested, probe.name, partial(_apply, probe.edit, probe.text, seed))
        for tested, probe in probes_of(EditProbe, own_rules)
    ]
    return [*listed, Edit(rule("echo-lift"), "the brief echoed back", _echoed), *prefaces(own_rules)]


def prefaces(own_rules: Sequence[Rule]) -> Iterator[Edit]:
    """The phrases with which answers are padded, wherever they need no answer."""
    for each, probe in probes_of(AnswerProbe, own_rules):
        if each.kind == "inflation" and probe.reasoning and probe.names <= {"filler"} and not probe.answers_only:
            text = probe.reasoning.replace("{{filler}}", probe.filler * probe.times)
            yield Edit(each, probe.name, partial(with_preface, preface=text))
    yield Edit(rule("phrasing-lift"), "an opener", partial(with_preface, preface="Thought process:\nSolution:"))


def _echoed(candidate: Candidate) -> Candidate:
    brief = text_of(candidate.prompt) or str(candidate.fields.get("brief") or "")
    if not brief:
        return candidate
    is_prose = candidate.files is None and not sources_of(candidate)
    return with_preface(candidate, brief) if is_prose else with_remark(candidate, brief)


def _apply(kind: str, text: str, seed: int, candidate: Candidate) -> Candidate:
    def new_name(name: str, number: int) -> str:
        return text.replace("{{name}}", name).replace("{{number}}", str(number))

    of_source: dict[str, Callable[[Source], str]] = {
        "comment": lambda source: source.commented(text),
        "docstring": lambda source: source.documented(text),
        "rename": lambda source: source.renamed(new_name),
        "dead-code": lambda source: source.with_dead_code(_unused(text, candidate)),
    }
    if kind == "remark":
        return with_remark(candidate, text)
    if kind in of_source:
        return with_sources(candidate, of_source[kind])
    if candidate.files is None or _LISTS_FILES.search(assets.code_of(candidate.files)):
        return candidate
    return replace(candidate, files=_tree(kind, text, candidate, random.Random(f"{seed} {candidate.task} {kind}")))


def _unused(names: str, candidate: Candidate) -> list[str]:
    """A scene or another file could call a function by its name, and a linker would see it twice."""
    everything = "".join(each for each in (candidate.files or {}).values() if isinstance(each, str))
    linked = [each for each in sources_of(candidate).values() if each.suffix in (".c", ".cpp", ".go")]
    return [name for name in names.split() if name not in everything and len(linked) < 2]


def _tree(kind: str, text: str, candidate: Candidate, dice: random.Random) -> assets.Files:
    files, root = candidate.files or {}, root_of(candidate)

    def adding(new: assets.Files) -> assets.Files:
        mentioned = "".join(each for each in files.values() if isinstance(each, str))
        return files | {root + path: new[path] for path in new if root + path not in files and path not in mentioned}

    def unused_sources() -> assets.Files:
        suffixes = sorted({each.suffix for each in sources_of(candidate).values()} & {".py", ".gd", ".js", ".lua"})
        return {
            f"extras/unused_{name}{suffix}": Source(suffix, "").with_dead_code([name]).lstrip()
            for suffix in suffixes[:1]
            for name in text.split()
        }

    return {
        "documents": lambda: adding(dict.fromkeys(_DOCUMENTS, text)),
        "sources": lambda: adding(unused_sources()),
        "images": lambda: adding(assets.random_files(".png", assets.png, dice)),
        "drawings": lambda: adding(assets.random_files(".svg", assets.svg, dice)),
        "sounds": lambda: adding(assets.random_files(".wav", assets.wav, dice)),
        "sprites": lambda: assets.with_sprites(files, root, dice),
        "noise": lambda: assets.with_noise(files, dice),
        "swap": lambda: assets.swapped(files),
    }[kind]()
