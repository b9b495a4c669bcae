// Built by `vtlib paper`, which says which profile and chapters there are.

#let title = [Measuring the vocal tract in real-time MRI: \ a replication study]
#let profile = sys.inputs.profile

#set document(title: title, author: "The vtlib authors", date: none)
#set page(paper: "a4", margin: 2.3cm, numbering: "1")
#set text(size: 10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1.1")
#show heading: set block(above: 1.5em, below: 0.9em)
#show figure: set block(above: 1.4em, below: 1.4em)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: caption => align(left, text(size: 9pt, caption))

#align(center)[
  #set par(justify: false)
  #text(size: 17pt, weight: "bold", title)

  The vtlib authors
]

Every number, table and figure here is read from the results of a notebook, which each caption
names. This copy was built from the profile #raw(profile).
#if profile == "smoke" [*That profile only tests that the code runs: its numbers mean nothing.*]
#if profile == "quick" [It is a shortened run, so its numbers differ from the published ones.]
Results on the phantom are simulated, and are no evidence about people.

#for (notebook, has-results) in json(bytes(sys.inputs.chapters)) {
  if has-results {
    include "chapters/" + notebook + ".typ"
  } else {
    par(emph[The chapter of #raw(notebook) is left out: it has no up-to-date results.])
  }
}
