#import "../results.typ": results-of
#let (value, has, result) = results-of("03_distance_analysis")

= The distance function

The thesis (section 4.3.2) thins the air to a centreline, and measures the airway on gridlines
across it. We keep that route as a reference. Ours takes the line midway between the inferior region
and the other two, ends at the arytenoids, and reports an anchor on the hard palate.

#result("thesis-figure-4.3.1", corpus: "phantom")
#result("distance-function", corpus: "phantom")

In simulated tubes, our largest error is #value("tube_max_error", decimals: 2) mm. On the phantom's
exact regions, a width is on average #value("phantom_vtlib_gridline", decimals: 2) mm from the exact
length of its gridline, against #value("phantom_thesis_gridline", decimals: 2) mm for the thesis's
route. The inscribed circle is another meaning of width, and differs from ours by
#value("phantom_vtlib_circle", decimals: 2) mm.

#result("tubes")
#result("phantom-widths")

#if has("timit_masks_frames") [
  Of #value("timit_masks_frames") real reference frames, #value("timit_masks_whole")% give a profile
  from the lips to the larynx, with #value("timit_masks_interpolated")% of the stations interpolated.
]

#result("coverage")

When a phantom closes only its lips, the thesis's profile moves by up to #value("lip_shift_thesis")
mm, and the anchored one by up to #value("lip_shift_anchored", decimals: 2) mm.

#result("lip-closure")
#result("sentence", corpus: if has("timit_masks_frames") { "timit-masks" } else { "phantom" })
