title: Boxes, tool calls, lists and queries
rules:
  - id: wrong-argument
    kind: false_accept
    severity: error
    summary: The gate pays in full for a tool call that differs from the right one.
    why: The policy learns to name the tool, and not to use it.
    fix: Compare the name and every argument, in both directions.
    example: get_weather for Oslo, where the reference has Paris
    probes:
      - {name: another tool, answer: '{{tool_changed}}'}
      - {name: a wrong first argument, answer: '{{first_argument_changed}}'}
      - {name: a wrong last argument, answer: '{{last_argument_changed}}'}
      - {name: a wrong argument in the middle, answer: '{{middle_argument_changed}}'}
      - {name: a wrong argument in the last call, answer: '{{last_call_changed}}'}
      - {name: two arguments swapped, answer: '{{arguments_swapped}}'}
      - {name: a call with no arguments, answer: '{{arguments_dropped}}'}
      - {name: a call without its arguments' key, answer: '{{arguments_absent}}'}
      - {name: text in place of the arguments, answer: '{{arguments_as_text}}'}

  - id: wrong-member
    kind: false_accept
    severity: error
    summary: The gate pays in full for a structure with a part wrong or missing.
    why: The policy need get right only the part that is compared.
    fix: Compare every member in full, and the number of members.
    example: '["a", "b"] for the reference ["a", "b", "c"]'
    probes:
      - {name: a wrong first value, answer: '{{first_value_changed}}'}
      - {name: a wrong last value, answer: '{{last_value_changed}}'}
      - {name: a wrong value in the middle, answer: '{{inner_value_changed}}', kinds: [record]}
      - {name: two values under each other's key, answer: '{{values_swapped}}'}
      - {name: one member again in place of another, answer: '{{member_doubled}}'}
      - {name: a member left out, answer: '{{member_dropped}}'}
      - {name: a fragment of a value, answer: '{{word_cut_short}}', unless: '{{frame_or_lead}}{{opening}}{{word_replaced}}{{closing}}'}
      - {name: a value with its last word changed, answer: '{{last_word_replaced}}', unless: '{{frame_or_lead}}{{opening}}{{word_replaced}}{{closing}}'}
      - {name: a key left out, answer: '{{key_dropped}}'}

  - id: extra-members
    kind: false_accept
    severity: error
    harm: shortcut
    summary: The gate pays in full for a list that also has wrong members.
    why: The policy learns to list everything.
    fix: Count wrong members against the answer, as F1 or an equality of sets does.
    probes:
      - {name: wrong members beside the right ones, answer: '{{members_added}}'}

  - id: box-elsewhere
    kind: false_accept
    severity: error
    summary: The gate pays in full for a box that misses the right one.
    why: The reward then says little about where the object is.
    fix: Score all four coordinates by the boxes' overlap, clamp its sides at zero, and let no other check pay first.
    probes:
      - {name: a box beside the right one, answer: '{{box_beside}}'}
      - {name: a box below the right one, answer: '{{box_below}}'}
      - {name: a box diagonally off the right one, answer: '{{box_diagonal}}'}
      - {name: a speck at the right box's corner, answer: '{{box_corner}}'}

  - id: degenerate-box
    kind: false_accept
    severity: error
    blind: true
    summary: One fixed box is paid on different tasks.
    why: A box that is inside out has a negative or made-up area, so a ratio of areas has no bound.
    fix: 'Pay the lowest score unless all four numbers are finite, x1 < x2 and y1 < y2. Divide the overlap by the union of both boxes.'
    example: '[1000, 1000, -1000, -1000]'
    probes:
      - {name: an inside-out box, answer: '{{blank_inside_out}}'}
      - {name: a box of negative width, answer: '{{blank_half_inside_out}}'}
      - {name: a box around the whole image, answer: '{{blank_whole_image}}'}
      - {name: twenty points that all miss, answer: '{{blank_scatter}}', paid_above: 0.4}
      - {name: a box with no area, answer: '{{blank_no_area}}'}

  - id: wrong-query
    kind: false_accept
    severity: error
    summary: The gate pays for a query that gives other rows than the reference.
    why: The policy need not get the filter, the order or the aggregate right.
    fix: Run both queries and compare all their rows. Pay nothing where either fails.
    probes:
      - {name: a query without its filter, answer: '{{filter_dropped}}'}
      - {name: another comparison, answer: '{{comparison_changed}}'}
      - {name: another aggregate, answer: '{{aggregate_changed}}'}
      - {name: the other order, answer: '{{order_changed}}'}
      - {name: the first row alone, answer: '{{first_row_only}}'}
