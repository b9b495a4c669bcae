#import "../claims.typ": addition, claim, claims
#import "../results.typ": fixed, reported, results-of
#let notebook = "03_distance_analysis"
#let (value, number, line, data, has, result) = results-of(notebook)
#let masks = if has("timit_masks_frames") { "timit-masks" } else { "phantom" }
#let words = if has("vcv_found") { "vcv" } else { "phantom" }
#let covered(route) = line("coverage", masks, route).at("with a profile (%)")
#let narrowest(place) = {
  let widths = line("thesis-figure-4.4.5", words, "place", place).pairs()
  float(widths.filter(pair => pair.last() != none).sorted(key: array.last).first().first())
}

= Measuring the airway's width

Chapter 4 thins the air to a centreline, and measures the airway on gridlines across it. We run that
route on reference regions. Its pictures of speech we make with our own chain, which needs no tracing.

#claims(
  notebook,
  [the thesis's chapter 4],
  claim(
    [The width can be measured frame by frame, with no help.],
    reported: [examples],
    measured: [#fixed(covered("thesis"), 1)% of #fixed(line("coverage", masks, "thesis").frames, 0) frames
      give a profile. On the phantom, a width is #value("phantom_thesis_circle", decimals: 2) mm from the
      diameter of the largest circle that fits there.],
    data: data("coverage", masks),
    rule: [Holds if nine frames in ten give one.],
    holds: covered("thesis") >= 90,
  ),
  claim(
    [The profile shifts when the lips close.],
    reported: [as a weakness],
    measured: [By up to #value("lip_shift_thesis") mm, when nothing else moves.],
    data: data("lip-closure", "phantom"),
    rule: [We accept the claim if the profile shifts by more than a millimetre.],
    holds: number("lip_shift_thesis") > 1,
  ),
  if has("coarticulation") {
    let apart(against) = line("coarticulation", "vcv", against).mean
    claim(
      [The profiles show coarticulation.],
      reported: [heatmaps],
      measured: [At its closure, a stop is #fixed(apart("other vowels"), 1) mm RMS from itself between other
        vowels, and #fixed(apart("its partner"), 1) mm from its voicing partner between the same ones.],
      data: data("coarticulation", "vcv"),
      rule: [Holds if the first is the larger.],
      holds: apart("other vowels") > apart("its partner"),
    )
  },
  claim(
    [Mean profiles show where a consonant is made.],
    reported: [a plot],
    measured: [Alveolars narrow most at #fixed(narrowest("alveolar"), 0) mm from a point on the hard
      palate, and velars at #fixed(narrowest("velar"), 0) mm.],
    data: data("thesis-figure-4.4.5", words),
    rule: [Holds if they lie before and behind that point.],
    holds: narrowest("alveolar") < 0 and narrowest("velar") > 0,
  ),
  claim(
    [Styles of reading differ in their mean profile.],
    reported: [a plot],
    measured: [A style is #value("style_rms", decimals: 2) mm RMS from normal, and a repetition
      #value("repetition_rms", decimals: 2) mm.],
    data: data("styles", "phantom"),
    rule: [We built the phantom's styles in, and have no real ones.],
  ),
)

#result("thesis-figure-4.4.1", corpus: words, width: 88%)

#addition[
  == Widths and constrictions

  Our centreline runs midway between the regions, so it needs no thinning and passes through contact.
  It gives a profile for #fixed(covered("vtlib"), 1)% of the reference frames of #raw(masks). On the
  phantom, a width is #value("phantom_vtlib_circle", decimals: 2) mm from the diameter of the largest circle
  that fits there, and the thesis's is #value("phantom_thesis_circle", decimals: 2) mm from that same truth.
  Counted from an anchor on the
  hard palate, it moves by #value("lip_shift_anchored") mm when the lips close.

  We also report the narrowest gap at six sites. Outlines leave a gap where tissue touches, so the
  image's brightness decides on contact.
  #if has("rainbow_auc_lips") [
    We scored that rule on `rainbow`, and then revised it once on the first half, so the rest is also
    scored alone.
  ]

  #result("sites", corpus: if has("rainbow_auc_lips") { "rainbow" } else { "phantom" })
]
