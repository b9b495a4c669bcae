// The paper's only access to results, so that no number is typed in.

#let index = csv("generated/index.csv", row-type: dictionary)
#let _literature = csv("generated/published.csv", row-type: dictionary)

// A figure from a source publication: its "value", or its "sd".
#let reported(item, group, row, column, field: "value") = float(
  _literature.find(r => (r.item, r.group, r.row, r.column) == (item, group, row, column)).at(field),
)

// `number` with `decimals` places, and commas between thousands.
#let fixed(number, decimals) = {
  let digits = str(int(calc.round(calc.abs(number) * calc.pow(10, decimals))))
  digits = "0" * calc.max(0, decimals + 1 - digits.len()) + digits
  let point = digits.len() - decimals
  let groups = digits.slice(0, point).rev().clusters().chunks(3).map(array.join)
  let sign = if number < 0 and int(digits) != 0 { "−" }
  sign + groups.join(",").rev() + if decimals > 0 { "." + digits.slice(point) }
}

#let _is-number(text) = text.match(regex("^-?\d+(\.\d+)?(e-?\d+)?$")) != none

#let _table(row) = {
  let (header, ..body) = csv("generated/" + row.file)
  let numeric = range(header.len()).map(i => body.all(r => r.at(i) == "" or _is-number(r.at(i))))
  let cell(column, text) = if numeric.at(column) and text.contains(regex("[.e]")) {
    fixed(float(text), int(row.decimals))
  } else { text }
  set text(size: if header.len() > 8 { 7.5pt } else { 8.5pt }, hyphenate: true)
  set par(justify: false)
  table(
    columns: header.len(),
    align: numeric.map(number => if number { right } else { left }),
    stroke: none,
    inset: (x: 4pt, y: 3pt),
    table.hline(),
    table.header(..header.map(strong), table.hline(stroke: 0.4pt)),
    ..body.map(r => r.enumerate().map(pair => cell(..pair))).flatten(),
    table.hline(),
  )
}

#let _result(row, width) = {
  let caption = [#row.caption _#row.source From #raw(row.notebook), #raw(row.item)._]
  if row.kind == "table" {
    figure(_table(row), kind: table, caption: caption)
  } else if row.kind == "figure" {
    figure(image("generated/" + row.file, width: width), caption: caption)
  } else {
    let note = [This figure shows a third party's data. To see it, run `make data`, then the notebook.]
    figure(rect(stroke: 0.4pt + gray, inset: 8pt, emph(note)), kind: image, caption: caption)
  }
}

// What one notebook found. A chapter starts with:
//   #let (value, has, result) = results-of("00_data")
#let results-of(notebook) = {
  let values = json("generated/" + notebook + "/values.json")
  let rows = index.filter(row => row.notebook == notebook)
  let find(item, corpus) = rows.find(row => row.item == item and row.corpus == corpus)
  // The numbers of a table or figure, in the line that starts with the labels `start`.
  let line(item, corpus, ..start) = {
    let row = find(item, corpus)
    let (header, ..body) = csv("generated/" + if row.kind == "table" { row.file } else { row.data })
    let cells = body.find(cells => cells.slice(0, start.pos().len()) == start.pos())
    header.zip(cells.map(text => if _is-number(text) { float(text) })).to-dict()
  }
  (
    line: line,
    // A saved value as it is, to reckon with.
    number: name => values.at(name),
    // What an item was measured on.
    data: (item, corpus) => [
      #raw(corpus)#if corpus == "phantom" [ (simulated)], #find(item, corpus).n
    ],
    // A saved value. A missing one stops the build.
    value: (name, decimals: 1) => {
      let found = values.at(name)
      if type(found) == float { fixed(found, decimals) } else if type(found) == int {
        fixed(found, 0)
      } else { found }
    },
    // Whether a value or an item exists: those of a real corpus do only if it was present.
    has: name => name in values or rows.any(row => row.item == name),
    // An item's table or figure, for one corpus or for each. An unknown item stops the build.
    result: (item, corpus: none, width: 100%) => {
      let found = rows.filter(row => row.item == item)
      assert(found != (), message: notebook + " has no item " + item)
      for row in found.filter(row => corpus in (none, row.corpus)) { _result(row, width) }
    },
  )
}
