#import "../results.typ": results-of
#let (value, has, result) = results-of("04_convlstm_contours")
#let px(name) = [#value(name, decimals: 2) px]

= Articulator contours with a ConvLSTM

Hebbar et al. (2020) label each pixel as one of 12 contours, airway or tissue, and report that a
convolutional LSTM after a per-frame network cuts the error by a third, most of all at contact. We
train both on the same number of frames. Our own contours are the outlines of our segmenter, cut into
named parts.

On the phantom, the per-frame baseline is #px("phantom_cityblock_baseline") from the truth, the
ConvLSTM #px("phantom_cityblock_convlstm"), and ours #px("phantom_cityblock_ours").
#if has("real_cityblock_ours") [
  On real speakers' three region outlines they are #px("real_cityblock_baseline"),
  #px("real_cityblock_convlstm") and #px("real_cityblock_ours").
]
The two published models also differ in their loss. So we add the ConvLSTM model with no context, which
forgets after every frame. It has #px("phantom_cityblock_no_context") on the
phantom#if has("real_cityblock_ours") [ and #px("real_cityblock_no_context") on real speakers].

#result("hebbar-table-1")
#result("learning-curves")
#result("hebbar-figure-3", corpus: "phantom", width: 85%)

== Contact

#if has("phantom_contact_ours") [
  Where the phantom's articulators touch, the baseline has #px("phantom_contact_baseline") and the
  ConvLSTM #px("phantom_contact_convlstm").
]
#if has("real_contact_ours") [
  On real speakers they have #px("real_contact_baseline") and #px("real_contact_convlstm").
]

#result("hebbar-table-2")
#result("hebbar-table-3")

== Ablations

#result("hebbar-table-4")
#result("hebbar-figure-4")

== Contours for users

#result("named-contours", corpus: "phantom")
#if has("templates_mm") [
  On three traced templates from another scanner sequence, our contours are #value("templates_mm") mm
  from the tracing on average, and the tongue #value("templates_tongue_mm") mm.
  #result("templates")
]
