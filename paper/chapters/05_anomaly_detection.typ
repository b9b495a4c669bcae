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
#let reaches(name) = if number(name) == none [never reaches that] else [reaches that at #value(name) mm]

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
  if has("flow-to-sound") {
    claim(
      [So does a real speaker's, here as optical flow in 2D.],
      reported: [the same],
      measured: [#corr("rainbow_corr2d_transformer"). The mean spectrum has #corr("rainbow_corr2d_mean"), and
        ridge regression #corr("rainbow_corr2d_ridge").],
      data: data("flow-to-sound", "rainbow"),
      rule: [Holds if it beats the mean spectrum.],
      holds: number("rainbow_corr2d_transformer") > number("rainbow_corr2d_mean"),
    )
  },
  claim(
    [A transformer translates better than a CNN.],
    reported: [#theirs("transformer", "healthy") against #theirs("CNN", "healthy")],
    measured: [#corr("corr2d_transformer") against #corr("corr2d_cnn").],
    data: data("gain", "phantom"),
    rule: [Holds if it is the higher.],
    holds: number("corr2d_transformer") > number("corr2d_cnn"),
  ),
  claim(
    [Patients are translated worse.],
    reported: [#theirs("transformer", "patients") against #theirs("transformer", "healthy")],
    measured: [#fixed(ours("patients"), 3) against #fixed(ours("healthy"), 3).],
    data: data("liu-table-1", "phantom"),
    rule: [Holds if it is the lower.],
    holds: ours("patients") < ours("healthy"),
  ),
  claim(
    [A one-class SVM on those errors detects them.],
    reported: [an AUC above chance],
    measured: [AUC #fixed(strongest("paper, transformer"), 2) at #value("largest_severity") mm of lost
      movement. A plain threshold has #fixed(strongest("plain threshold"), 2), and the sound alone
      #fixed(strongest("sound only"), 2).],
    data: data("detectors", "phantom"),
    rule: [Holds if it is above the interval for no impairment.],
    holds: strongest("paper, transformer") > line("detectors", "phantom", "paper, transformer").to,
  ),
  claim(
    [It detects people with tongue cancer.],
    reported: [the same],
    measured: [Nothing.],
    data: [none],
    rule: [We have no patients.],
  ),
)

#addition[
  == Milder impairments, and where they are

  Our detector trains no network. It looks for a patch that moves less than the rest of the tongue
  implies, and for a sound that is unusual at any tempo. We ask how mild an impairment each detects with
  an AUC of 0.9. Ours #reaches("severity_at_auc90_ours") of lost movement, and the better of the paper's
  two #reaches("severity_at_auc90_paper"). At #value("in_place_severity") mm, our map peaks in the right
  place for #value("in_place_at_auc90", decimals: 0)% of patients. This is simulated, and we designed it
  for the kind of impairment that we simulate.

  #result("severity", width: 85%)
]
