#import "../claims.typ": addition
#import "../results.typ": results-of
#let (value, has, result) = results-of("06_learned_segmentation")
#let real = has("timit_masks_gain")
#let corpus = if real { "timit-masks" } else { "phantom" }
#let found(name, decimals: 2) = value(corpus.replace("-", "_") + "_" + name, decimals: decimals)

#addition(first: true)[
  == Segmentation with no tracing

  Our measurements rest on a pair of small U-Nets. One finds the head, and the other outlines the regions.
  #if real [Each real speaker is scored by weights that never saw them, though two of them guided the
    design.] else [These scores are on unseen phantoms, and so are simulated.]
  The wall error is #found("untraced_wall_error") mm with no tracing, and #found("traced_wall_error") mm
  with one. Copying that tracing has #found("copy_wall_error") mm. Our own level set, which follows optical
  flow over the whole frame, has #found("levelset_wall_error") mm#if real [, though it was tuned on most of these speakers].

  #result("unseen-speakers", corpus: corpus)

  A segmenter must not repair a patient's tongue. The deepest point of a simulated hollow is
  #found("hollow_untraced") mm from the outline that it finds. On clips with injected faults, its flags
  mark #found("bad_flagged", decimals: 1)% of the bad frames and #found("sound_flagged", decimals: 1)% of
  the valid ones.
  #if has("other-scanner") [
    On stills from another scanner, the tongue's airway-facing outline is
    #value("artspeech_stills_tongue", decimals: 2) mm out; we narrowed that part after a first look.
  ]
]
