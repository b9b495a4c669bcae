#import "../results.typ": results-of
#let (value, has, result) = results-of("06_learned_segmentation")
#let real = has("timit_masks_gain")
#let corpus = if real { "timit-masks" } else { "phantom" }
#let found(name, decimals: 2) = value(corpus.replace("-", "_") + "_" + name, decimals: decimals)

= Learned segmentation

Our default segmenter is a pair of small U-Nets. One finds the head, and the other outlines the
regions, with or without a tracing. This section shows #if real [a cross-validation by speaker:
each is scored by weights that never saw them. Two of them, F1 and M2, guided the design] else [unseen phantom speakers only, so every result is simulated].

#result("network-example")

The wall error is #found("untraced_wall_error") mm with no tracing, and #found("traced_wall_error")
mm with one. Copying the tracing has #found("copy_wall_error") mm, and our level set
#found("levelset_wall_error") mm. Given the same tracing, the network gains #found("gain") mm on the
level set (95% interval #found("gain_low") to #found("gain_high")).

#result("unseen-speakers", corpus: corpus)
#result("by-speaker", corpus: corpus)

== Trying to break it

Mirroring a clip moves the walls by #found("mirrored") mm, doubling its size by #found("doubled") mm,
and padding it by #found("padded") mm.

#result("alterations", corpus: corpus)

A segmenter must not repair a patient's tongue. With no tracing, the deepest point of a simulated
hollow is #found("hollow_untraced") mm from the outline that is found.

#result("hollow", corpus: corpus)

On clips with injected faults, the flags mark #found("bad_flagged", decimals: 1)% of the bad frames
and #found("sound_flagged", decimals: 1)% of the sound ones.

#result("flags", corpus: corpus)

#if has("other-scanner") [
  On stills from another scanner, the tongue's airway-facing outline is
  #value("artspeech_stills_tongue", decimals: 2) mm from the reference. The last column is our first
  definition of that outline, which took in the tongue's attachment to the jawbone.
  #result("other-scanner")
]
#if has("velum") { result("velum") }
