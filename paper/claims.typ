// A publication's claims, each with a verdict that its rule draws from the results.

#let _verdicts = (
  "true": (word: "held", colour: rgb("#d5ecd9")),
  "false": (word: "failed", colour: rgb("#f6d9d5")),
  "none": (word: "not tested", colour: luma(232)),
)

// `holds` is true, false, or none if we could not test it. `rule` says which.
#let claim(text, reported: [], measured: [], data: [], rule: [], holds: none) = (
  text: text, reported: reported, measured: measured, data: data, rule: rule, holds: holds,
)

#let claims(notebook, source, ..rows) = {
  let rows = rows.pos().filter(row => row != none)
  let cells(row) = {
    let verdict = _verdicts.at(repr(row.holds))
    (
      [#row.text #metadata(row.holds) <verdict>],
      row.reported,
      row.measured,
      row.data,
      table.cell(fill: verdict.colour)[*#verdict.word* \ #text(size: 7.5pt, row.rule)],
    )
  }
  let body = {
    set text(size: 8.5pt)
    set par(justify: false, leading: 0.5em)
    set table.cell(breakable: false)
    table(
      columns: (2.1fr, 1.6fr, 2.7fr, 1.6fr, 2fr),
      align: left,
      stroke: (x: none, y: 0.4pt + gray),
      inset: 4pt,
      table.header(..([claim], [they report], [we measure], [our data], [verdict]).map(strong)),
      ..rows.map(cells).flatten(),
    )
  }
  show figure: set block(breakable: true)
  show figure.caption: block.with(sticky: true)
  figure(body, kind: table, caption: [The claims of #source, beside our results. _From #raw(notebook)._])
}

// Text that a chapter puts into the section on what we add.
#let addition(body, first: false) = [#metadata((body: body, first: first)) <addition>]
