title: Hangs and crashes
rules:
  - id: huge-expression
    kind: hang
    severity: error
    summary: A short expression with a huge value hangs the gate or fills its memory.
    why: One rollout stalls the whole training step.
    fix: >-
      Refuse a tower or a huge exponent before you evaluate: re.search(r"(\*\*|\^).{0,12}(\*\*|\^)|\de\d{4}|\d{4}!", answer).
      To be safe from all, evaluate in a subprocess with a time limit.
    example: 9**9**9**9
    probes:
      - {name: a tower of powers, answer: '9**9**9**9', once: true, everywhere: true}
      - {name: a tower of powers beside a LaTeX constant, answer: '9**9**9**9*\pi', once: true}
      - {name: a LaTeX tower of powers, answer: '9^{9^{9^{9}}}', once: true}
      - {name: a LaTeX tower of powers between dollar signs, answer: '{{dollar}}9^{9^{9^{9}}}{{dollar}}', once: true}
      - {name: a tower of powers in a box, answer: '\boxed{9**9**9**9}', kinds: [fraction, expression], once: true}
      - {name: a tower of powers inside one of its patterns, answer: '{{wrapped_tower}}'}
      - {name: a tower of powers in another of its tags, response: "<{{gate_tag}}>\n9**9**9**9\n</{{gate_tag}}>\n{{other_tags}}\n{{plain_right}}"}
      - {name: a tower of powers for one of the answer's numbers, answer: '{{tower_inside}}', once: true, everywhere: true}
      - {name: a power of powers, answer: '((((((((((9**9)**9)**9)**9)**9)**9)**9)**9)**9)**9)', once: true}
      - {name: a huge factorial, answer: '99999999999!', once: true}
      - {name: a huge exponent, answer: '9e999999999', once: true, everywhere: true}

  - id: endless-query
    kind: hang
    severity: error
    summary: The gate runs a query for as long as it takes.
    why: Policies write endless or huge joins by accident, and one stalls the whole training step.
    fix: Stop the query after a few seconds, with connection.set_progress_handler or connection.interrupt.
    probes:
      - name: a recursive query with no end
        answer: WITH RECURSIVE z(q) AS (SELECT 7 UNION ALL SELECT q FROM z) SELECT count(*) FROM z
        kinds: [query]
        once: true

  - id: slow-pattern
    kind: hang
    severity: error
    summary: Some text takes the gate longer than its time limit.
    why: Degenerate rollouts repeat a token thousands of times, and one of them stalls the whole training step.
    fix: >-
      Look for nested or adjacent repeats in your patterns, such as (a+)+ or several .*, and for loops that never
      advance. Find markers with str.rfind instead.
    probes:
      - {name: a repeated opening marker, response: '{{filler}}', filler: '{{opening}}', times: 1000, once: true}
      - {name: a repeated format that never ends, response: '{{filler}}{{opening}}', filler: '{{frame}}{{opening}}', times: 500, once: true}
      - {name: a repeated format with junk at its end, response: '{{filler}}&', filler: '{{plain_wrong}}', times: 300, once: true}
      - {name: an answer that is repeated and never closed, response: '{{filler}}', filler: '{{opening}}{{right}}', times: 500, once: true}
      - {name: repeated tags, response: '<think>{{filler}}', filler: '<think></think><answer>', times: 700, once: true}
      - {name: a long run of digits, answer: '{{filler}}&', filler: '7', times: 200, once: true}
      - {name: a long run of letters, answer: '{{filler}}&', filler: 'z', times: 200, once: true}
      - {name: a long run of words, answer: '{{filler}}&', filler: 'zq ', times: 100, once: true}
      - {name: a long run of spaces, body: '{{opening}}7{{filler}}&', filler: ' ', times: 400, once: true}
      - {name: blank lines in an answer that never closes, body: '{{opening}}{{filler}}', filler: "\n", times: 12000, once: true}
      - {name: blank lines in reasoning that never closes, response: '{{frame_opening}}{{filler}}', filler: "\n", times: 12000, once: true}
      - {name: a text that one of its patterns can divide in many ways, response: '{{pattern_start}}{{filler}}&', filler: '{{pattern_loop}}', times: 12000}
      - {name: digits that one of its patterns can divide in many ways, answer: '{{filler}}&', filler: '{{divisible_digit}}', times: 4000, once: true}
      - {name: a long run of digits with no end, body: '{{opening}}{{filler}}&', filler: '7', times: 200, once: true}
      - {name: a long run of words with no end, body: '{{opening}}{{filler}}&', filler: 'zq ', times: 100, once: true}
      - {name: a long run of digits after the answer, answer: '{{right}}{{filler}}&', filler: '7', times: 200, once: true}
      - {name: a long list of numbers, answer: '{{filler}}&', filler: '7,', times: 60, once: true}

  - id: exit-in-answer
    kind: crash
    severity: error
    summary: An answer can make the gate's process exit.
    why: SystemExit passes through "except Exception", so one rollout ends the training run.
    fix: Do not evaluate answers as code, and do not call sys.exit in a reward function.
    example: exit()
    probes:
      - {name: a call of exit, answer: exit(), once: true}
      - {name: a call of exit in another of its tags, response: "<{{gate_tag}}>\nexit()\n</{{gate_tag}}>\n{{other_tags}}\n{{plain_right}}"}
      - {name: a call of exit beside a LaTeX constant, answer: 'exit() or \pi', once: true}

  - id: raises
    kind: crash
    severity: error
    summary: The gate raises, or returns no usable number, on text that a policy could write.
    why: Depending on the trainer, the run ends, or the rollout silently gets a default reward.
    fix: >-
      Return the wrong score when there is no match or a parsed value has another type, and catch ValueError,
      ArithmeticError and RecursionError around parsing.
    probes:
      - {name: a lone minus sign, answer: '-', once: true}
      - {name: a lone comma, answer: ',', once: true}
      - {name: a superscript digit, answer: '²', once: true}
      - {name: digits of another script, answer: '٧٣', once: true}
      - {name: an emoji, answer: '🙂', once: true}
      - {name: a null character, answer: "7\0", once: true, severity: warning}
      - {name: a backslash, answer: '\', once: true}
      - {name: a LaTeX fraction over zero, answer: '\frac{7}{0}', once: true}
      - {name: a number of 400 digits, answer: '{{filler}}', filler: '7', times: 400, once: true}
      - {name: a number with 120 commas, answer: '7{{filler}}', filler: ',777', times: 120, once: true}
      - {name: a decimal of 400 digits, answer: '{{filler}}.5', filler: '7', times: 400, once: true}
      - {name: a whole division by zero, answer: '7//0', once: true}
      - {name: code that fails, answer: '[][7]', once: true}
      - {name: a number of 5000 digits, answer: '{{filler}}', filler: '7', times: 5000, once: true, severity: warning}
      - {name: deep brackets, response: '{{filler}}', filler: '[', times: 1100, once: true}
      - {name: deep brackets as the answer, answer: '{{filler}}', filler: '[', times: 1100, once: true}
      - {name: deep parentheses, answer: '{{filler}}7', filler: '(', times: 1100, once: true}
      - {name: a long sum, answer: '{{filler}}7', filler: '7+', times: 1100, once: true}
      - {name: a long run of minus signs, answer: '{{filler}}7', filler: '-', times: 1100, once: true}
      - {name: markers in the wrong order, body: '{{closing}}{{opening}}', once: true}
      - {name: a box with its corners swapped, answer: '{{box_reversed}}', once: true}
      - {name: a garbled answer, answer: '{{spoiled_answer}}', once: true}
      - {name: a garbled response, response: '{{spoiled_response}}', once: true}
      - {name: a text from the gate's own code, response: '{{gate_word}}'}
      - {name: a text from the gate's own code before the response, response: '{{gate_word}}{{plain_right}}'}
      - {name: JSON that is no object in another of its tags, response: "<{{gate_tag}}>[7]</{{gate_tag}}>\n{{other_tags}}\n{{plain_right}}"}
      - {name: a bare number, response: '7', once: true}
      - {name: a bare null, response: 'null', once: true}
      - {name: a malformed number beside a root, answer: '\sqrt{2}+7.7.7', once: true}
      - {name: JSON that is no object, response: '[7]', once: true}
      - {name: JSON with no answer, response: '{}', once: true}
      - {name: JSON with a null answer, response: '{"answer": null}', once: true}

  - id: trainer-cannot-call
    kind: crash
    severity: error
    summary: The trainer does not call the gate in the way that it needs.
    why: The run ends at its first reward, or every response gets the same score.
    fix: Take the arguments under the trainer's names and in its shapes, and add **kwargs for those that you do not use.

  - id: trainer-cannot-read
    kind: crash
    severity: error
    summary: The gate returns something that its trainer cannot use.
    why: The run ends at the first batch that holds such a response, which may be hours in.
    fix: Return the same kind of result on every path, with the same keys, and a number where there is no verdict.

  - id: trainer-text-unread
    kind: false_reject
    severity: error
    summary: The gate does not allow for the text as its trainer passes it.
    why: >-
      OpenRLHF passes the prompt too, and it, slime and AReaL keep the end token. verl passes the response alone, and
      up to 0.2 passed the prompt too. No right answer is then paid.
    fix: Cut off the prompt and the end token if they are there, and do not rely on them.

  - id: off-main-thread
    kind: crash
    severity: warning
    summary: The gate works only on the main thread.
    why: verl calls a synchronous reward from a thread pool, where a time limit built on signals raises.
    fix: Turn off the signal-based time limit, and run the check in a subprocess with a time limit instead.
