#import "../results.typ": results-of
#let (value, has, result) = results-of("03_distance_analysis")

= Articulation analysis

== The distance function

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

== The thesis's analyses of speech

The thesis's recordings are not public, so a phantom says its tasks, with a sound made from its own
tract. Two real recordings go through the same steps where they have the material. All are segmented
with no tracing, and cut into tokens by their sound.

#result("formants")
#result("tokens")
#result("thesis-figure-4.4.1")
#result("thesis-figure-4.4.2", width: 85%)
#result("thesis-figure-4.4.3", width: 85%)

The thesis finds that speaking style changes the mean profile. We could not test that on people. The
phantom's styles are built in, and the analysis recovers them: a style differs from normal by
#value("style_rms", decimals: 2) mm RMS, and a repetition by #value("repetition_rms", decimals: 2) mm.

#result("thesis-figure-4.4.4", width: 90%)
#result("styles")
#result("thesis-figure-4.4.5")

== Constrictions

We add the narrowest gap at six sites, placed from the anatomy. Outlines leave a gap where tissue
touches, so the image's brightness in the gap decides on contact.
#if has("rainbow_auc_lips") [
  We scored the rules on the real Rainbow passage, and then revised them once on its first half. So
  the second half is also scored alone. Over the whole, the lips are
  closed in #value("rainbow_stops_closed")% of the P, B and M tokens, and in the middle of
  #value("rainbow_vowels_closed")% of the vowels.
]

#result("sites")
#result("contact")

#if has("vcv_found") [
  In the real VCV recording, which helped to develop the rules, the sound alone gives
  #value("vcv_found") of the #value("vcv_words_said") tokens, and the measured place of closure is
  right in #value("vcv_place_right").
]

#result("places")
#result("landmarks", corpus: if has("vcv_found") { "vcv" } else { "phantom" })
