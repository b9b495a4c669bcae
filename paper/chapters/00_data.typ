#import "../results.typ": results-of
#let (value, has, result) = results-of("00_data")

= Data

Every experiment runs on a simulated speaker, the _phantom_, and on each public corpus that suits it.
The phantom is one articulatory model with a scanner and a voice. Its speakers differ in anatomy and
habit, and its truth comes from the model's outlines, never from pixels.

#result("phantom-truth", width: 72%)

Other people recorded and labelled the #value("corpus_count") public corpora. `data/README.md` gives
their credit and terms, and we reproduce none of their images.
#if has("timit_masks_frames") [
  The largest, `timit-masks`, has #value("timit_masks_frames") frames of USC-TIMIT in the thesis's format,
  each with a mask of three regions around the airway.
]
#if has("rainbow_frames") [In `rainbow`, one speaker reads a passage, with phone labels.]
#if has("vcv_frames") [In `vcv`, one speaker says stops between vowels.]
#if not has("counts") [*None was present in this run, so all its results are simulated.*]
