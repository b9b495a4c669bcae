#import "../results.typ": results-of
#let (value, has, result) = results-of("02_segmentation")
#let real = has("timit_masks_drift_wall")
#let corpus = if real { "timit-masks" } else { "phantom" }
#let found(name, ..options) = value(corpus.replace("-", "_") + "_" + name, ..options)

= Segmentation with a level set

Van Leeuwen (2019, chapter 3) outlines three regions around the airway with a Chan-Vese level set,
which starts from one tracing and is tuned by SMAC. We rebuilt the method with its crop, its search
and its four ways to start. This section shows #if real [real speakers; the notebook has the
phantom too] else [the phantom only, so every result is simulated].

#result("thesis-table-3.7.2", corpus: corpus)
#result("smac-convergence", corpus: corpus)
#result("thesis-table-3.4.1", corpus: corpus)
#result("thesis-table-3.7.3", corpus: corpus)

The thesis has no baseline, so we added the simplest: copy the tracing to every frame. With one
tracing for each speaker, the level set has a total Dice of #found("crop_level_set_dice")%, and
copying has #found("crop_copy_dice")%. At the airway's walls their errors are
#found("crop_level_set_wall", decimals: 2) and #found("crop_copy_wall", decimals: 2) mm.

#result("against-copying", corpus: corpus)
#result("thesis-figure-3.4.1", corpus: "phantom", width: 90%)
#result("thesis-figure-3.4.2", corpus: "phantom")

== Two claims

The thesis reports that starting each frame from the one before diverges. Late in a clip we measure
a wall error of #found("drift_wall") mm that way, and #found("steady_wall") mm from a fixed start.

#result("previous-frame", corpus: corpus)

It also chooses a tracing with a neutral velum, to improve the superior region. Against a random
frame, that changes the region's Dice by #found("neutral_gain", decimals: 2) points (95% interval
#found("neutral_low", decimals: 2) to #found("neutral_high", decimals: 2)).

#result("velum-position", corpus: corpus)

== The whole frame

Our level set for users needs no crop. It registers the traced frame to the recording, and carries
the tracing to each frame by optical flow. On two speakers that it was not tuned on, its wall error
is #found("whole_shipped_wall_error", decimals: 2) mm, where copying has
#found("whole_copy_wall_error", decimals: 2) mm.

#result("whole-frame", corpus: corpus)
