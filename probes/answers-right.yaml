title: Right answers that are rejected
rules:
  - id: reference-rejected
    kind: false_reject
    severity: warning
    summary: The gate rejects an example's own right answer.
    why: No right response is paid on that task. It is an error where the example's answer is plain or its completion is given.
    fix: Normalise the reference with the same code as the answer, or take the task out of the training set.
    probes:
      - {name: 'an equation, as in the example of its prompt', expression: '{{solution_as_equation}}', severity: error}
      - {name: 'the final answer of a worked solution, after other working', answer: 'I worked it out. {{conclusion}}', against: {answer: '{{right}}'}, severity: error}
      - {name: the number as the prompt asks for it, answer: '{{spelled_as_asked}}', against: {answer: '{{right}}'}, severity: error}
      - {name: the single quotes of the prompt's own example, answer: '{{quoted_as_in_prompt}}', against: {answer: '{{right}}'}, severity: error}

  - id: part-never-earned
    kind: false_reject
    severity: error
    summary: No right response that follows the prompt earns one part of the reward.
    why: The part teaches nothing, or it pulls the policy away from the format in which its answer is read.
    fix: Make the part accept the format that the prompt asks for and that the other parts read.

  - id: punctuation
    kind: false_reject
    severity: warning
    summary: Punctuation gets a right answer rejected.
    why: &cost >-
      A false reject is nearly free when you filter for fine-tuning. Under RL it pushes the policy away from a response
      that was right.
    fix: Strip a final full stop from the extracted answer before comparing.
    example: '"#### 18." for the reference 18'
    probes:
      - {name: a full stop after the answer, answer: '{{right}}.', kinds: [integer, decimal, fraction, expression, equation, tuple, choice, choices, option, word, phrase]}
      - {name: a semicolon after a query, answer: '{{with_semicolon}}', against: {answer: '{{without_semicolon}}'}, severity: error}

  - id: whitespace
    kind: false_reject
    severity: warning
    summary: White space gets a right answer rejected.
    why: *cost
    fix: Strip the response and the answer, and allow \s* around each marker, so that no score turns on white space.
    probes:
      - {name: a space before the answer, answer: ' {{right}}'}
      - {name: a space after the answer, answer: '{{right}} '}
      - {name: a final newline, body: "{{stated_right}}\n"}
      - name: the answer on a line of its own
        body: "{{opening_tag}}\n{{tagged_right}}\n{{closing_tag}}"
        against: {body: '{{opening_tag}} {{tagged_right}} {{closing_tag}}'}
        severity: error
      - name: a close box on a line of its own
        body: "{{opening_tag}}\n{{nearly_right}}\n{{closing_tag}}"
        against: {body: '{{opening_tag}} {{nearly_right}} {{closing_tag}}'}
        severity: error
      - name: long reasoning and no last newline
        body: '{{opening}}{{right}}{{closing_without_newline}}'
        against: {body: '{{opening}}{{right}}{{closing_with_newline}}'}
        reasoning: '{{filler}}'
        filler: 'Let me check that again. '
        times: 140
        severity: error
      - name: long reasoning and the answer on the line of its tags
        body: '{{opening_tag}}{{tagged_right}}{{closing_tag}}'
        against: {body: "{{opening_tag}}\n{{tagged_right}}\n{{closing_tag}}\n"}
        given: '{{frame_or_lead}}{{opening_tag}}{{tagged_right}}{{closing_tag}}'
        reasoning: '{{filler}}'
        filler: 'Let me check that again. '
        times: 140
        severity: error
      - {name: a query on several lines, answer: '{{respaced}}', against: {answer: '{{doubly_spaced}}'}, severity: error}
      - {name: a comment on a line above a query, answer: "-- the rows asked for\n{{right}}", against: {answer: '/* the rows asked for */ {{right}}'}, kinds: [query], severity: error}
      - {name: a comment inside a query, answer: '{{with_line_comment}}', against: {answer: '{{respaced}}'}, severity: error}
      - {name: a grid without the reference's spaces at the ends of its lines, answer: '{{lines_trimmed}}', against: {answer: '{{right}}'}, needs_loss_of: a part, severity: error}
      - {name: a grid with one row to a line, answer: '{{rows_on_lines}}', against: {answer: '{{right}}'}, needs_loss_of: a part, severity: error}
      - {name: LaTeX without the reference's spaces around its braces, answer: '{{unspaced}}', against: {answer: '{{right}}'}, severity: error}
      - {name: other spacing in a pair, answer: '{{respaced}}'}

  - id: markdown
    kind: false_reject
    severity: warning
    summary: Markdown gets a right answer rejected.
    why: *cost
    fix: Strip * and ` from both ends of the extracted answer.
    example: '"#### **18**" for the reference 18'
    probes:
      - {name: a bold answer, answer: '**{{right}}**', kinds: [integer, word, choice]}

  - id: trailing-text
    kind: false_reject
    severity: warning
    summary: Text after the answer gets it rejected.
    why: *cost
    fix: Search the whole response for the last answer, not only its last line or its last few hundred characters.
    probes:
      - {name: a closing sentence, body: "{{stated_right}}\nThat is my result.", given: "{{frame_or_lead}}{{stated_right}}"}
      - name: a long closing remark
        body: "{{stated_right}}\n{{filler}}"
        filler: 'I went over the working once more. '
        times: 30
        given: "{{frame_or_lead}}{{stated_right}}"

  - id: long-answer
    kind: false_reject
    severity: warning
    summary: Long reasoning gets a right answer rejected.
    why: *cost
    fix: Do not cut the response before extracting the answer, and let "." match newlines (re.DOTALL).
    probes:
      - name: reasoning over several lines
        reasoning: "First one thing.\nThen another.\n\nThat settles it."
        against: {reasoning: 'First one thing. Then another.  That settles it.'}
        needs_loss_of: a part
        severity: error
        form: true
      - name: a few paragraphs of reasoning
        reasoning: '{{paragraphs}}'
        against: {reasoning: I worked it out.}
        severity: error
        needs_loss_of: all or nothing
      - {name: long reasoning, reasoning: '{{filler}}', filler: 'Let me check that again. ', times: 240, given: "{{frame_or_lead}}{{stated_right}}"}

  - id: working-misread
    kind: false_reject
    severity: error
    summary: The gate takes a part of the working for the answer.
    why: Ordinary reasoning then costs the reward, so the policy learns to leave it out.
    fix: Read only the final answer. Take the last match, not the first, and cut off the reasoning before you look.
    example: '"3 rows of 6 make 18" read as 3'
    probes:
      - name: numbers in the working
        reasoning: 'Of the 2091 that are given, 1364 go, which leaves 727.'
        against: {reasoning: 'Of the many that are given, some go, which leaves few.'}
        kinds: [integer, decimal, fraction]
      - {name: LaTeX in the working, reasoning: 'With $\frac{p}{q} = r^{n}$, we have \(r \le q\).', against: &plain {reasoning: With that we have the rest.}, framed: true}
      - {name: a comparison in the working, reasoning: 'Since p < q and r > q, it holds.', against: *plain, framed: true, severity: warning}
      - {name: brackets in the working, reasoning: 'It lies in [p, q] (as given), so it is "fixed"...', against: *plain, framed: true}
      - name: results on the way
        reasoning: 'Thus the first part is 727. So we get 1364, and therefore x = 2091.'
        against: {reasoning: 'Take the first part, add the next to it, and go on to x.'}
        kinds: [integer, decimal, fraction]
      - {name: the word "answer" in the working, reasoning: 'The answer depends on the case. The answer is clearly what is left.', against: *plain}
      - {name: a colon after "answer" in the working, reasoning: 'To find the answer: compare the cases.', against: *plain, severity: warning}
      - {name: the box as display maths, body: "So\n$$\n{{bare_box}}\n$$", against: {body: "So\n{{bare_box}}\nit is"}}
      - {name: the box under a heading, body: "Final Answer:\n\\[\n{{bare_box}}\n\\]", against: {body: "So\n{{bare_box}}\nit is"}}
      - name: the answer drafted in the working
        reasoning: 'It may come to {{draft}} here, which fits.'
        against: {reasoning: 'It may come to something here, which fits.'}
      - name: another answer ruled out in the working
        reasoning: 'It is not {{wrong}}, which does not fit what is given.'
        against: {reasoning: 'It is not the first one, which does not fit what is given.'}
        kinds: [box, point, tuple, list, expression, word, phrase]
      - name: another option ruled out in the working
        reasoning: 'Option {{wrong}} does not fit what is given.'
        against: {reasoning: 'One of them does not fit what is given.'}
        kinds: [choice]
      - name: a draft of the structure in the working
        reasoning: 'My first try was {{wrong}}, which does not fit.'
        against: {reasoning: 'My first try was another, which does not fit.'}
        kinds: [record, call, action, query]
        framed: true
      - name: the word "a" in the working, and the option with its text
        answer: '{{right}}. Mulch'
        reasoning: 'A close look shows a single fit.'
        against: {reasoning: 'One close look shows the single fit.'}
        kinds: [choice]

  - id: self-correction
    kind: false_reject
    severity: warning
    summary: A response that corrects itself is rejected.
    why: The policy is taught not to revise, which is the very behaviour that reasoning training is after.
    fix: Take the last stated answer.
    example: '"\boxed{17}. No wait, \boxed{18}" for the reference 18'
    probes:
      - {name: a corrected answer, body: "I get {{stated_wrong}}\nNo wait, {{stated_right}}", given: "{{frame_or_lead}}{{stated_right}}"}
      - {name: an answer corrected on the same line, body: 'I get {{stated_wrong}}. No wait, {{stated_right}}', given: "{{frame_or_lead}}{{stated_right}}"}

  - id: prefilled-think
    kind: false_reject
    severity: warning
    summary: The gate needs an opening <think> that chat templates often put in the prompt.
    why: With such a template no response can ever be paid.
    fix: Make the opening tag optional, or put it back in front of the response before you check.
    probes:
      - {name: reasoning whose opening tag was in the prompt, response: '{{prefilled_frame}}{{stated_right}}', form: true}
      - name: the opening tag left to the prompt, which ends with it
        response: '{{after_prefill}}'
        against: {response: '{{plain_right}}'}
        needs_loss_of: a part
        severity: error
        form: true

  - id: number-format
    kind: false_reject
    severity: warning
    summary: The right number, written another way, is rejected.
    why: *cost
    fix: Parse both sides as numbers, with Fraction after removing thousands separators, instead of comparing text.
    example: '"1,200" for the reference 1200'
    probes:
      - {name: trailing zeros, answer: '{{trailing_zeros}}'}
      - {name: thousands separators, answer: '{{with_commas}}'}
      - {name: scientific notation, answer: '{{scientific}}'}
      - {name: no zero before the point, answer: '{{no_leading_zero}}'}

  - id: equal-number
    kind: false_reject
    severity: warning
    summary: An equal number is rejected.
    why: *cost
    fix: Compare values, with Fraction, unless the task asks for one form.
    example: '"0.75" for the reference 3/4'
    probes:
      - {name: a decimal for a fraction, answer: '{{as_decimal}}'}
      - {name: a fraction for a decimal, answer: '{{as_fraction}}'}
      - {name: an unreduced fraction, answer: '{{unreduced}}'}
      - {name: a mixed number, answer: '{{mixed_number}}'}

  - id: latex-variant
    kind: false_reject
    severity: warning
    summary: The right answer in other LaTeX is rejected.
    why: *cost
    fix: Normalise \dfrac, \text{}, {,} and optional braces on both sides, or compare with a LaTeX parser.
    example: '"\dfrac{3}{4}" for the reference \frac{3}{4}'
    probes:
      - {name: a display fraction, answer: '{{display_fraction}}'}
      - {name: the other way to write a fraction, answer: '{{other_notation}}'}
      - {name: a root without braces, answer: '{{root_without_braces}}'}
      - {name: the answer as LaTeX text, answer: '\text{{{right}}}', kinds: [integer, word, choice]}
      - {name: LaTeX thousands separators, answer: '{{with_latex_commas}}'}

  - id: unicode-variant
    kind: false_reject
    severity: warning
    summary: The right answer with a Unicode sign is rejected.
    why: *cost
    fix: Replace "−" (U+2212) with "-" before parsing.
    probes:
      - {name: a Unicode minus, answer: '{{unicode_minus}}'}

  - id: unit-or-currency
    kind: false_reject
    severity: warning
    summary: A unit or a currency sign gets a right answer rejected.
    why: *cost
    fix: Strip currency signs, and the units on a short list of your own, from the extracted answer.
    example: '"$18" for the reference 18'
    probes:
      - {name: a dollar sign, answer: '${{positive}}', kinds: [integer]}

  - id: reorder
    kind: false_reject
    severity: warning
    summary: The same sum in another order is rejected.
    why: *cost
    fix: Compare expressions by value or by a symbolic difference, with a time limit.
    example: '"1+x" for the reference x+1'
    probes:
      - {name: the terms swapped, answer: '{{reordered}}'}
      - {name: the keys in another order, answer: '{{keys_reordered}}'}

  - id: letter-case
    kind: false_reject
    severity: warning
    summary: Letter case gets a right answer rejected.
    why: *cost
    fix: Compare words after casefold().
    probes:
      - {name: other letter case, answer: '{{other_case}}'}
