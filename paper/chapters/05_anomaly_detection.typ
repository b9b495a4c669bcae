#import "../claims.typ": addition, claim, claims
#import "../results.typ": fixed, reported, results-of
#let notebook = "05_anomaly_detection"
#let (value, number, line, data, has, result) = results-of(notebook)
#let corr(name) = value(name, decimals: 3)
#let theirs(model, speakers) = fixed(reported("liu-table-1", model, speakers, "Corr2D"), 3)
#let ours(speakers) = line("liu-table-1", "phantom", speakers, "transformer").Corr2D
#let gain = line("gain", "phantom", "transformer")
#let strongest(detector) = {
  let (_, auc) = line("detectors", "phantom", detector).pairs().at(-2)
  auc
}
#let needs(detector) = {
  let (_, mm) = line("detectors", "phantom", detector).pairs().last()
  if mm == none [more than we tried] else [#fixed(mm, 1) mm]
}

= Anomalies in tongue motion

Liu et al. translate the tongue's motion in tagged MRI into a spectrogram, and detect patients from the
translator's errors. We found no public tagged MRI of the tongue, so *all our evidence on detection is
simulated*. A simulated patient has one patch of the tongue that moves too little. Corr2D is the
correlation of the true and the predicted spectrogram.

#claims(
  notebook,
  [Liu et al.],
  claim(
    [The motion predicts the spectrogram.],
    reported: [Corr2D #theirs("transformer", "healthy"), with no baseline],
    measured: [#corr("corr2d_transformer"), or #corr("corr2d_transformer_shuffled") from another speaker's
      motion. The phrase's mean, which uses no motion, has
      #corr("corr2d_mean_baseline"). The 95% interval of the gain on that is #fixed(gain.at("95% from"), 3) to
      #fixed(gain.to, 3).],
    data: data("gain", "phantom"),
    rule: [Holds if the interval is above zero.],
    holds: gain.at("95% from") > 0,
  ),
  claim(
    [Patients are translated worse.],
    reported: [#theirs("transformer", "patients") against #theirs("transformer", "healthy")],
    measured: [#fixed(ours("patients"), 3) against #fixed(ours("healthy"), 3). But the phrase's mean
      falls alike, to #fixed(line("liu-table-1", "phantom", "patients", "phrase's mean").Corr2D, 3).],
    data: data("liu-table-1", "phantom"),
    rule: [Holds if it is the lower.],
    holds: ours("patients") < ours("healthy"),
  ),
  claim(
    [A one-class SVM on those errors detects them.],
    reported: [an AUC above chance],
    measured: [AUC #fixed(strongest("paper, transformer"), 2) at #value("largest_severity") mm of lost
      movement. But the sound alone has #fixed(strongest("sound only"), 2).],
    data: data("detectors", "phantom"),
    rule: [Holds if it is above the interval for no impairment.],
    holds: strongest("paper, transformer") > line("detectors", "phantom", "paper, transformer").to,
  ),
  claim(
    [A plain threshold on the error may not do as well.],
    reported: [their reason for the SVM, with no test],
    measured: [AUC #fixed(strongest("plain threshold"), 2) from the same transformer's Corr2D.],
    data: data("detectors", "phantom"),
    rule: [Holds if it is below the SVM's.],
    holds: strongest("plain threshold") < strongest("paper, transformer"),
  ),
  claim(
    [It detects people with tongue cancer.],
    reported: [three patients],
    measured: [Nothing.],
    data: [none],
    rule: [We have no patients.],
  ),
)

The table is of the transformer. The CNN has a Corr2D of #corr("corr2d_cnn"), and theirs #theirs("CNN", "healthy").
#if has("flow-to-sound") [
  On `rainbow`, optical flow can stand in for tags. There the transformer has
  #corr("rainbow_corr2d_transformer"), the mean spectrum #corr("rainbow_corr2d_mean"), and
  ridge regression on the same flow #corr("rainbow_corr2d_ridge").
]

#addition[
  == Milder impairments, and where they are

  Our detector trains no network. It looks for a patch that moves less than the rest of the tongue
  implies, and for a sound that is unusual at any tempo. To reach an AUC of 0.9, it needs #needs("ours") of
  lost movement. The paper's detector needs #needs("paper, CNN") with the CNN and
  #needs("paper, transformer") with the transformer, and a plain threshold #needs("plain threshold").
  At #value("in_place_severity") mm, our map peaks in the right
  place for #value("in_place_at_auc90", decimals: 0)% of patients. This is simulated, and we designed it
  for the kind of impairment that we simulate.

  #result("severity", width: 85%)
]
