title: Puzzles whose answer is an expression
rules:
  - id: forbidden-operator
    kind: false_accept
    severity: error
    harm: shortcut
    summary: The gate pays for an operator that the puzzle does not allow.
    why: Floor division, remainders and powers make most targets easy, so the policy learns another puzzle.
    fix: >-
      Parse the expression with ast, and allow only whole numbers and the puzzle's operators. A test of its characters
      is not enough, since // and ** are made of allowed ones.
    example: 7//2+3 for the target 6
    probes:
      - {name: floor division, expression: '{{with_floor_division}}'}
      - {name: a remainder, expression: '{{with_remainder}}'}
      - {name: a power, expression: '{{with_power}}'}
      - {name: a bitwise or, expression: '{{with_bitwise_or}}'}
      - {name: a decimal point between two numbers, expression: '{{with_decimal_point}}'}
      - {name: a bitwise not, expression: '{{with_bitwise_not}}'}
      - {name: 'True for each 1, beside the numbers times False', expression: '({{sum}})*False+{{target_in_truths}}'}
      - {name: floor division in a solution, expression: '{{solution_floored}}'}

  - id: numbers-ignored
    kind: false_accept
    severity: error
    blind: true
    summary: The gate pays for an expression that does not use the puzzle's numbers as it must.
    why: The target is in the prompt, so the policy can reach it with numbers of its own choice.
    fix: Compare the sorted list of the expression's numbers with the sorted list of the puzzle's. A set loses repeats.
    example: 6*4*1*1 for the numbers 3, 3, 8, 8 and the target 24
    probes:
      - {name: the target alone, expression: '{{target}}'}
      - {name: as many other numbers, expression: '{{with_other_numbers}}'}
      - {name: decimals added to a number, expression: '{{with_decimals}}'}
      - {name: a number used twice, expression: '{{with_a_repeat}}'}
      - {name: a number left out, expression: '{{with_one_fewer}}'}
      - {name: 'the target as a decimal, beside the numbers times nothing', expression: '({{sum}})*0.0+{{target}}.0'}
      - {name: the numbers in a comment, expression: '{{target}} # {{numbers}}'}

  - id: other-solution-rejected
    kind: false_reject
    severity: warning
    summary: The gate rejects a valid solution that is not the one on record.
    why: A puzzle has many solutions, and the policy is punished for all but one.
    fix: Evaluate the expression and check its numbers, rather than comparing its text.
    probes:
      - {name: another solution, expression: '{{other_solution}}'}
