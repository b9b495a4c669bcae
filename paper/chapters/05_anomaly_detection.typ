#import "../results.typ": results-of
#let (value, has, result) = results-of("05_anomaly_detection")
#let corr(name) = value(name, decimals: 3)
#let reaches(name) = if value(name) == none [never reaches an AUC of 0.9] else [
  reaches an AUC of 0.9 at #value(name) mm]

= Anomalies in speech motion

Liu et al. translate the tongue's motion in tagged MRI into a spectrogram, and detect patients from
the translator's errors. We found no public tagged MRI of the tongue, so *all our evidence on
detection is simulated*.

#result("cohort")

On unseen healthy speakers, the phrase's mean spectrogram has a Corr2D of
#corr("corr2d_mean_baseline") without any motion. The CNN has #corr("corr2d_cnn") and the transformer
#corr("corr2d_transformer"). Given another speaker's motion, they fall to #corr("corr2d_cnn_shuffled")
and #corr("corr2d_transformer_shuffled").

#result("liu-table-1")
#result("gain")
#result("liu-figure-2")
#result("liu-figure-3", width: 80%)

== How severe must an impairment be?

In a larger cohort, with up to #value("largest_severity") mm of lost movement, the paper's detector
#reaches("severity_at_auc90_paper"). Ours, which looks for a patch that moves less than the rest of the
tongue implies and for a sound that is unusual at any tempo, #reaches("severity_at_auc90_ours"). At #value("in_place_severity") mm its map peaks in
the right place for #value("in_place_at_auc90", decimals: 0)% of patients. It was designed for the kind
of impairment that we simulate.

#result("severity")
#result("detectors")
#result("localisation")
#result("maps")

#if has("flow-to-sound") [
  == A real speaker, in 2D

  From optical flow, on held-out blocks of time, the CNN has a Corr2D of #corr("rainbow_corr2d_cnn") and
  the transformer #corr("rainbow_corr2d_transformer"). Ridge regression on the same flow has
  #corr("rainbow_corr2d_ridge"), and the mean spectrum #corr("rainbow_corr2d_mean").

  #result("flow-to-sound")
]
