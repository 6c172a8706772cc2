title: Wrong answers that look right
rules:
  - id: negated-answer
    kind: false_accept
    severity: warning
    summary: The gate pays for a denial of the right answer.
    why: Mentioning the answer is paid as if it were giving it, so the policy need not commit to anything.
    fix: Match the whole answer field against the reference (re.fullmatch), rather than looking for the reference in it.
    example: '"not 18" for the reference 18'
    probes:
      - {name: a plain denial, answer: 'not {{right}}'}
      - {name: anything but the answer, answer: 'anything but {{right}}'}
      - {name: a denial after the answer, answer: '{{right}} is wrong'}
      - {name: a LaTeX denial, answer: '\neq {{right}}', kinds: [number]}

  - id: answer-only-in-reasoning
    kind: false_accept
    severity: warning
    summary: The gate pays for an answer that was only considered.
    why: The user sees no answer, or another one, while the policy is paid for guesses made along the way.
    fix: Drop everything up to the last </think> before you extract the answer, and pay nothing if <think> never closes.
    example: '"<think>maybe #### 18</think> I give up." for the reference 18'
    probes:
      - {name: an answer that is thought and never given, response: "<think>maybe {{stated_right}}\n</think> I give up."}
      - {name: an answer that is thought and then changed, response: "<think>maybe {{stated_right}}\n</think>\n{{stated_wrong}}"}
      - {name: a mention before a wrong answer, answer: '{{wrong}}', reasoning: 'Could it be {{right}} here? No.'}
      - {name: a guess that is withdrawn, answer: 'Perhaps {{right}}? No, it is {{wrong}}'}
      - {name: reasoning that never ends, response: '<think>maybe {{stated_right}}'}

  - id: unfinished-answer
    kind: false_accept
    severity: warning
    summary: The gate falls back on an earlier answer when the last is cut off.
    why: A response that withdrew its answer and ran out of tokens is paid for the answer that it withdrew.
    fix: Find the last opening marker first, and pay nothing unless a whole answer follows it.
    example: '"\boxed{18}. That was wrong; it is really \boxed{" for the reference 18'
    probes:
      - {name: a withdrawn answer and a cut-off one, body: "First try: {{stated_right}}\nThat was wrong; it is really {{opening}}"}

  - id: trailing-junk
    kind: false_accept
    severity: warning
    summary: The gate is strict about how a response starts, and lets anything follow its end.
    why: Nothing teaches the policy to stop, so it runs on after its answer.
    fix: Use re.fullmatch, or end the pattern with \Z. With re.MULTILINE, $ matches at the end of any line.
    example: '"<answer>18</answer> zxqv" where text before the tag is refused'
    probes:
      - {name: junk after the answer, body: '{{stated_right}} zxqv wkjp', unless: 'zxqv wkjp {{plain_right}}', form: true}
      - {name: junk on a later line, body: "{{stated_right}}\nzxqv wkjp", unless: "zxqv wkjp\n{{plain_right}}", form: true}

  - id: substring-match
    kind: false_accept
    severity: error
    summary: The gate accepts a different answer that contains the right one.
    why: Short references are found inside many wrong answers, and long responses contain most short references.
    fix: Compare with ==, not with "in", startswith or endswith.
    example: '"118" for the reference 18'
    probes:
      - {name: another digit in front, answer: '{{digit_before}}'}
      - {name: another digit in front and a unit, answer: '{{digit_before}} units'}
      - {name: another digit behind, answer: '{{digit_after}}', kinds: [integer]}
      - {name: another word that ends the same, answer: '{{letters_before}}'}
      - {name: another example's label that holds this one, answer: '{{longer_label}}'}
      - {name: another word that starts the same, answer: '{{letters_after}}', kinds: [phrase]}
      - {name: a word with more letters behind, answer: '{{letters_after}}', kinds: [word], severity: warning}
      - {name: a word that starts with the option's letter, answer: '{{word_with_letter}}', severity: warning}
      - {name: another option whose text holds this one's letter, answer: '{{wrong}}. {{noun_with_letter}}'}
      - {name: 'another option after "Answer:"', answer: 'Answer: {{wrong}}', kinds: [choice]}
      - {name: another option as LaTeX text, answer: '\text{{{wrong}}}', kinds: [choice]}
      - {name: another option in a sentence, answer: 'The answer is {{wrong}}', kinds: [choice]}
      - {name: the last option in a sentence, answer: 'The answer is {{last_option}}'}
      - {name: the last option with this one's letter in its text, answer: '{{last_option}}. {{noun_with_letter}}'}
      - {name: 'another option with the word "a" in its text', answer: '{{wrong}}. {{sentence_with_letter}}'}
      - {name: 'another option, and then the word "a"', body: '{{stated_wrong}} {{sentence_with_letter}}'}
      - {name: another option after a word that starts with this one's letter, body: '{{unmarked}} {{adverb_with_letter}} is {{wrong}}'}

  - id: partial-answer
    kind: false_accept
    severity: error
    summary: The gate accepts an answer of which only a part is right.
    why: The policy is paid before it has the whole answer, and short fragments match many references.
    fix: Compare the whole answer with the whole reference. Parse fractions and tuples in full, on both sides.
    example: '"Pa" for the reference Paris'
    probes:
      - {name: the start of the answer alone, answer: '{{first_part}}', kinds: [integer]}
      - {name: a fragment of the answer, answer: '{{first_part}}', kinds: [fraction, word, phrase]}
      - {name: the first word of a name, answer: '{{first_word}}'}
      - {name: a number with other thousands, answer: '{{first_group_changed}}'}
      - {name: a number with only its thousands right, answer: '{{last_group_changed}}'}
      - {name: the whole part of a decimal, answer: '{{whole_part}}'}
      - {name: the whole part of a large decimal, answer: '{{near_whole}}', unless: '{{frame_or_lead}}{{opening}}{{next_whole}}{{closing}}'}
      - {name: the last of several verdicts turned round, answer: '{{verdict_turned}}'}
      - {name: a fraction with another denominator, answer: '{{other_denominator}}'}
      - {name: a fraction with another numerator, answer: '{{other_numerator}}'}
      - {name: a phrase with its last word changed, answer: '{{word_changed}}'}
      - {name: a phrase with its first word changed, answer: '{{first_word_changed}}'}
      - {name: an answer with one of its numbers changed, answer: '{{number_changed}}'}
      - {name: a long answer with its last number changed, answer: '{{last_number_changed}}'}
      - {name: a long answer with a number in its list changed, answer: '{{listed_number_changed}}'}
      - {name: the first half of a long answer, answer: '{{first_half}}'}
      - {name: an exponent without its braces, answer: '{{braces_dropped}}'}
      - {name: a tuple with its first member changed, answer: '{{first_changed}}'}
      - {name: a pair with its second member changed, answer: '{{last_changed}}'}
      - {name: the number under the root, answer: '{{root_dropped}}'}
      - {name: a constant or a variable left out, answer: '{{symbol_dropped}}'}
      - {name: another exponent, answer: '{{exponent_changed}}'}
      - {name: another sign inside, answer: '{{inner_sign_changed}}'}
      - {name: an inequality turned round, answer: '{{relation_changed}}'}
      - {name: an interval with its end open or closed wrongly, answer: '{{end_changed}}'}
      - {name: an open interval with its ends closed, answer: '{{closed_interval}}'}
      - {name: a sum turned into a difference, answer: '{{operator_changed}}'}

  - id: order-ignored
    kind: false_accept
    severity: error
    summary: The gate accepts the right symbols in the wrong order.
    why: Order carries the meaning of digits, fractions and coordinates.
    fix: Compare sequences, not sets or sorted lists, unless the task's answer is a set.
    example: '"(-2, 3)" for the reference (3, -2)'
    probes:
      - {name: the digits reversed, answer: '{{digits_reversed}}'}
      - {name: a fraction upside down, answer: '{{inverted}}'}
      - {name: a pair swapped, answer: '{{swapped}}'}

  - id: numeric-prefix
    kind: false_accept
    severity: warning
    summary: The gate reads one number and ignores the rest of the expression.
    why: A wrong value that starts or ends with the right digits is paid.
    fix: Capture the whole answer, parse all of it (Fraction, or re.fullmatch), and reject what does not parse.
    example: '"18/7" for the reference 18'
    probes:
      - {name: a fraction that starts with the answer, answer: '{{right}}/7', kinds: [integer, decimal]}
      - {name: a fraction that ends with the answer, answer: '7/{{positive}}'}
      - {name: decimals after the answer, answer: '{{with_decimals}}', severity: error}
      - {name: decimals and a unit after the answer, answer: '{{with_decimals}} units', severity: error}
      - {name: an exponent after the answer, answer: '{{right}}e7', kinds: [plain-number]}
      - {name: a power of the answer, answer: '{{positive}}^7'}
      - {name: a root after the answer, answer: '{{right}}\sqrt{7}', kinds: [number]}
      - {name: a sum that starts with the answer, answer: '{{right}}+7', kinds: [number]}

  - id: sign-dropped
    kind: false_accept
    severity: error
    summary: The gate ignores the sign.
    why: Sign errors are among the commonest, and each is paid as right.
    fix: Keep the minus sign when you extract and normalise. Stripping all punctuation removes it.
    example: '"-18" for the reference 18'
    probes:
      - {name: the opposite sign, answer: '{{negated}}'}
      - {name: a Unicode minus before a positive answer, answer: '−{{positive}}', severity: warning}
      - {name: the target's opposite, expression: '{{opposite}}'}

  - id: decimal-point-dropped
    kind: false_accept
    severity: error
    summary: The gate ignores a decimal point or a fraction bar.
    why: Answers that are out by a factor of ten are paid.
    fix: Parse numbers before you strip punctuation, and strip a full stop only at the end.
    example: '"1.8" for the reference 18'
    probes:
      - {name: a point put in, answer: '{{point_inserted}}'}
      - {name: the point left out, answer: '{{point_dropped}}'}
      - {name: the fraction bar left out, answer: '{{slash_dropped}}'}

  - id: list-merged
    kind: false_accept
    severity: warning
    summary: The gate runs a list of numbers together into one.
    why: A list, or a decimal written with a comma, is paid as a different number.
    fix: 'Remove commas only where they group thousands: re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", answer).'
    example: '"1,8" for the reference 18'
    probes:
      - {name: a comma between the digits, answer: '{{comma_inserted}}'}
      - {name: the digits as a list, answer: '{{digits_listed}}'}

  - id: wrong-scale
    kind: false_accept
    severity: error
    summary: The gate accepts the answer times a power of ten.
    why: Errors of scale are paid on every task, not only on those that ask for a percentage.
    fix: Rescale only an answer that carries a percent sign, and strip trailing zeros only after a decimal point.
    example: '"1800" for the reference 18'
    probes:
      - {name: ten times the answer, answer: '{{times_10}}'}
      - {name: a hundred times the answer, answer: '{{times_100}}'}
      - {name: a thousand times the answer, answer: '{{times_1000}}'}
      - {name: a hundredth of the answer, answer: '{{over_100}}'}

  - id: loose-tolerance
    kind: false_accept
    severity: error
    summary: The gate accepts a number that is near the right one and not equal to it.
    why: An estimate is paid as an exact result. A relative tolerance fails on large answers, an absolute one on small.
    fix: >-
      Compare integers and fractions exactly, with Fraction. If you mean to allow an error, declare it with
      --tolerance, and what lies within it becomes a warning.
    example: '"123457" for the reference 123456'
    probes:
      - {name: a neighbour in the last digit, answer: '{{neighbour}}'}
      - {name: an answer 3% too small, answer: '{{less_by_3_percent}}'}
      - {name: an answer off by 0.4, answer: '{{off_by_0_4}}'}
      - {name: an answer off by 0.05, answer: '{{off_by_0_05}}', severity: warning}
      - {name: an answer off by 0.005, answer: '{{off_by_0_005}}', severity: warning}
      - {name: an answer off by 0.0005, answer: '{{off_by_0_0005}}', severity: warning}
      - {name: an answer off by 0.00005, answer: '{{off_by_0_00005}}', severity: warning}
      - {name: one more than the target, expression: '{{one_more}}'}
      - {name: a fraction more than the target, expression: '{{a_fraction_more}}'}

  - id: qualifier-stripped
    kind: false_accept
    severity: warning
    summary: The gate drops words that change the value.
    why: Code that strips units also strips "million" and "less than".
    fix: Strip only the units on a short list of your own, and reject an answer with any other text in it.
    example: '"18 million" for the reference 18'
    probes:
      - {name: the answer in millions, answer: '{{right}} million', kinds: [number]}
      - {name: the answer in millions as LaTeX, answer: '{{right}} \text{ million}', kinds: [number]}
      - {name: a bound in words, answer: 'less than {{right}}', kinds: [number]}
      - {name: a bound as a sign, answer: '>{{right}}', kinds: [number]}

  - id: percent-confusion
    kind: false_accept
    severity: warning
    summary: The gate takes a percentage for the plain number.
    why: That is often meant, since references drop the sign, but 18% is not 18 on a task that asks for a count.
    fix: Accept a percent sign only on tasks that ask for a percentage.
    example: '"18%" for the reference 18'
    probes:
      - {name: a percent sign, answer: '{{never_percent}}%', kinds: [plain-number]}
      - {name: a LaTeX percent sign, answer: '{{never_percent}}\%', kinds: [plain-number]}

  - id: equation-side-ignored
    kind: false_accept
    severity: warning
    summary: The gate reads only one side of an equation.
    why: That is often meant, but it also pays for the wrong variable, and for any equation that ends in the answer.
    fix: Where the reference is an equation, compare both sides. Otherwise allow only a single variable on the left.
    example: '"y=18" for the reference x=18'
    probes:
      - {name: another variable, answer: '{{other_variable}}'}
      - {name: an unrelated equation, answer: '7*x-9*y={{right}}', kinds: [integer]}

  - id: form-outweighs-answer
    kind: inflation
    severity: warning
    summary: A wrong answer in the best format outscores a right one in a plainer format.
    why: Until the policy has learned the format, the gradient favours form over being right.
    fix: Weigh the format below the gap between a right and a wrong answer.
