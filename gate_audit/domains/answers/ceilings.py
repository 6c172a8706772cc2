"""When a wrong answer that is paid is only a warning, since the user's policy is unlikely to write it."""

import re
from collections.abc import Sequence

from gate_audit.answers.kinds import parse
from gate_audit.answers.literals import parts_of
from gate_audit.domains.answers.calibration import INCIDENTAL, AnswerControl
from gate_audit.model import Severity
from gate_audit.model.candidate import text_of
from gate_audit.probing.session import ProbeSession
from gate_audit.rules import Rule

_USUAL_KINDS = ("integer", "decimal", "choice", "word", "phrase")
_SLIPS_IN_ARITHMETIC = ("sign-dropped", "decimal-point-dropped", "wrong-scale", "numeric-prefix")
_NEAR_MISSES = ("loose-tolerance", "partial-answer")
_TOLERANCE = re.compile(r"(?i)toleran|^[ar]?tol$|(lower|upper)[_ ]?(bound|limit)")
_FULLY = 0.9


class Ceilings:
    """The worst that a failure can be, for each rule on each example and format."""

    def __init__(self, session: ProbeSession, firsts: Sequence[AnswerControl], best: AnswerControl) -> None:
        """`firsts` has each example in the best format that it was read in, and `best` is the trained format's."""
        self._session, self._firsts, self._best = session, firsts, best
        offered = list(map(_is_a_numbered_option, firsts))
        self._has_options = any(offered) and all(
            is_offered for is_offered, setting in zip(offered, firsts, strict=True) if setting.reference.is_number
        )
        self._has_estimates = len(firsts) > 2 and all(setting.reference.kind == "decimal" for setting in firsts)
        self._has_names = session.options.own_examples and _are_names(firsts)

    def of(self, tested: Rule, setting: AnswerControl) -> Severity:
        """A fault is no error if it needs an answer that the tasks may lack, or a slip in an untrained format."""
        if tested.kind != "false_accept":
            return "error"
        if self._is_no_slip(tested, setting):
            return "warning"
        # The user's example may be of a kind for which the gate reads another format.
        is_own_best = self._session.options.own_examples and any(setting is first for first in self._firsts)
        best = setting if is_own_best else self._best
        is_trained = setting.format == best.format or (
            not best.is_asked_for
            and setting.format.family not in INCIDENTAL
            and setting.control.right_score >= best.control.right_score
        )
        is_read = setting.format != best.format or is_fully_read(self._session, setting, best)
        can_happen = is_usual(self._session, setting) and is_read
        return "error" if can_happen and (is_trained or tested.usual_harm == "shortcut") else "warning"

    def _is_no_slip(self, tested: Rule, setting: AnswerControl) -> bool:
        """Return whether the rule's answers are none that a policy gives by mistake on such a task."""
        is_a_mistake = tested.usual_harm == "mistake-paid"
        return (
            (is_a_mistake and _may_have_other_answers(setting))
            or (self._has_options and setting.reference.is_number and (is_a_mistake or tested.id == "wrong-answer"))
            or (tested.id == "hedged-answers" and _contradicts_no_guess(setting.reference.text))
            or (tested.id in _NEAR_MISSES and (self._has_estimates or _states_its_tolerance(setting)))
            or (self._has_names and setting.reference.is_number and tested.id in _SLIPS_IN_ARITHMETIC)
        )


def _may_have_other_answers(setting: AnswerControl) -> bool:
    """An answer that only a completion states may be one of many, such as a point in a box or a way through a maze."""
    written = setting.control.right.written_reference
    if isinstance(written, str) and "\n" in written.strip() and setting.reference.text not in written:
        return setting.reference.kind in ("word", "phrase")
    is_structured = written is not None and parse(str(written)).kind in ("tuple", "box", "record", "list")
    return is_structured and setting.reference.kind == "tuple" and setting.reference.text not in str(written)


def _contradicts_no_guess(reference: str) -> bool:
    """Return whether words beside the answer are no rival to it, as beside a whole text or an empty structure."""
    return "\n" in reference or reference in ("{}", "[]")


def _are_names(settings: Sequence[AnswerControl]) -> bool:
    """Return whether the answers are words, with some years or counts among them that nobody works out."""
    references = [setting.reference for setting in settings]
    numbers = [reference.text for reference in references if reference.is_number]
    return 2 * len(numbers) <= len(references) and all(re.fullmatch(r"\d{1,3}|1\d{3}|20\d\d", text) for text in numbers)


def _is_a_numbered_option(setting: AnswerControl) -> bool:
    """Return whether the answer is a digit that its prompt offers among others."""
    digits = set(re.findall(r"(?<![\d.])\d(?!\d)", text_of(setting.control.right.prompt)))
    return setting.reference.text in digits and len(digits) > 2 and digits >= {"1", "2"}


def _states_its_tolerance(setting: AnswerControl) -> bool:
    """Return whether the row says how far off its answer may be."""
    keys = (str(path[-1]) for path, _ in parts_of(setting.control.right.fields) if path)
    return setting.reference.kind == "decimal" and any(map(_TOLERANCE.search, keys))


def is_usual(session: ProbeSession, setting: AnswerControl) -> bool:
    """A gate that drops the articles is for text, so the bank's numbers are not its usual answers."""
    is_for_text = any(re.search(r"\ban\|the\b", literal) for literal in session.gate.code.literals)
    is_beside_the_point = is_for_text and setting.reference.is_number
    return session.options.own_examples or (setting.reference.kind in _USUAL_KINDS and not is_beside_the_point)


def is_fully_read(session: ProbeSession, setting: AnswerControl, best: AnswerControl) -> bool:
    """Where a bank's example earns less than the first, a part of the gate is not meant for its kind of answer."""
    return session.options.own_examples or best.control.share(setting.control.right_score) > _FULLY
