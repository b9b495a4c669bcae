#import "../results.typ": results-of
#let (value, has, result) = results-of("00_data")

= Data

The corpora of the source publications are not ours to distribute. Every experiment therefore
runs on a simulated speaker, the _phantom_, and on each of #value("corpus_count") public corpora
that the reader has fetched.

== Real speakers

Other people recorded and labelled these corpora. We distribute addresses and checksums, and
reproduce none of their images or tracings.
#if has("timit_masks_frames") [
  The largest, `timit-masks`, has the thesis's acquisition format, and a mask of each region on
  each of its #value("timit_masks_frames") frames.
]

#result("corpora")
#if has("counts") { result("counts") } else [
  No real corpus was present in this run, so all its results are simulated. `make data` fetches them.
]

== The phantom

The phantom is one articulatory model, whose jaw, tongue, lips, velum and larynx move between
phoneme targets. Speakers differ in anatomy and habit. A simulated scanner adds partial volume,
coil fall-off, blur and noise. The phantom can hold the thesis's #value("phantom_vowels") vowels
and #value("phantom_consonants") consonants, and read sentences.

#result("phantom-speakers", width: 80%)

Its truth comes from the model's outlines and never from pixels: the regions around the airway,
#value("phantom_contours") named contours, and the airway's width from the lips to the glottis.

#result("phantom-truth", width: 80%)
#result("phantom-widths", width: 90%)

A score on the phantom shows whether a method is correct, and not how it does on people. The
tables below give the size, motion and noise of each corpus's recordings, on which a segmenter
depends. Noise is the median change between frames in the posterior region.

#result("resemblance")
