// Built by `vtlib paper`, which says which profile and chapters there are.

#import "results.typ": index

#let title = [Measuring the vocal tract in MRI: a replication study]
#let profile = sys.inputs.profile

#set document(title: title, author: "The vtlib authors", date: none)
#set page(paper: "a4", margin: 2.2cm, numbering: "1")
#set text(size: 10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1.1")
#show heading: set block(above: 1.4em, below: 0.8em)
#show figure: set block(above: 1.2em, below: 1.2em)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: caption => align(left, text(size: 9pt, caption))

#align(center)[
  #text(size: 17pt, weight: "bold", title)

  The vtlib authors
]

#pad(x: 1cm, context {
  let verdicts = query(<verdict>).map(each => each.value)
  let count(verdict) = verdicts.filter(each => each == verdict).len()
  [
    *Summary.* We rebuilt the methods of three publications on MRI of speech: van Leeuwen (2019) on
    naming phones, segmenting the tract and measuring its width; Hebbar et al. (2020) on contours from
    neighbouring frames; and Liu et al. on finding patients from tongue motion. We set each beside a
    trivial baseline. Of #verdicts.len() claims, #count(true) held, #count(false) failed and
    #count(none) could not be tested. We had none of their corpora, so _failed_ means that a result did
    not carry over to our data and our smaller budgets, and not that it was wrong. We then add methods
    of our own, which measure a recording in millimetres with no tracing.
  ]
})

Every measured number here is read from the results of a notebook, which each caption names. So is
each verdict, by the rule that stands under it. We wrote those rules after seeing the results. This copy
was built from the profile #raw(profile).
#if profile == "smoke" [*That profile only tests that the code runs: its numbers mean nothing.*]
#if profile == "quick" [It is a shortened run, so its numbers and verdicts can differ from the published ones.]

#for (notebook, has-results) in json(bytes(sys.inputs.chapters)) {
  if has-results {
    include "chapters/" + notebook + ".typ"
  } else {
    par(emph[The part from #raw(notebook) is left out: it has no up-to-date results.])
  }
}

= What we add

#context for each in query(<addition>).sorted(key: each => int(not each.value.first)) {
  each.value.body
}

= Limits

No patient was imaged, and no real tagged MRI was available. Results on the phantom show whether a
method is correct, and are no evidence about people. The real speakers are few, and their reference
outlines have errors of their own. Where a publication is silent, our choice may differ from its
authors': `docs/departures.md` lists each. `docs/results.md` has the timings, and `make verify` compares
a run of your own with ours.

#heading(numbering: none)[References]

#{
  set text(size: 9.5pt)
  set par(hanging-indent: 1em, spacing: 0.7em)
  [
    K. van Leeuwen (2019). _From Scan to Speech._ MSc thesis, University of Twente.

    S. A. Hebbar, R. Sharma, K. Somandepalli, A. Toutios and S. Narayanan (2020). Vocal tract articulatory
    contour detection in real-time magnetic resonance images using spatio-temporal context.

    X. Liu, F. Xing, J. Zhuo, M. Stone, J. L. Prince, G. El Fakhri and J. Woo. Speech motion anomaly
    detection via cross-modal translation of 4D motion fields from tagged MRI.
  ]
}

#heading(numbering: none)[Where to find each table and figure]

Our version of each is in its notebook, and in `generated/<notebook>/<item>_<corpus>`, as a `.csv` file
of numbers and, unless it shows a third party's images, a `.png` picture.

#{
  let rows = index.filter(row => row.item.contains(regex("^(thesis|hebbar|liu)-")))
  let cells(item) = {
    let found = rows.filter(row => row.item == item)
    (raw(item), raw(found.first().notebook), found.map(row => row.corpus).join(", "))
  }
  set text(size: 8.5pt)
  table(
    columns: (auto, auto, 1fr),
    stroke: none,
    inset: (x: 6pt, y: 2.2pt),
    table.hline(),
    table.header([*item*], [*notebook*], [*corpora*], table.hline(stroke: 0.4pt)),
    ..rows.sorted(key: row => (row.notebook, row.item)).map(row => row.item).dedup().map(cells).flatten(),
    table.hline(),
  )
}
