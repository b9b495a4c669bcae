#import "../claims.typ": addition, claim, claims
#import "../results.typ": fixed, reported, results-of
#let notebook = "02_segmentation"
#let (value, number, line, data, has, result) = results-of(notebook)
#let corpus = if has("timit_masks_drift_wall") { "timit-masks" } else { "phantom" }
#let key(name) = corpus.replace("-", "_") + "_" + name
#let mm(name) = [#value(key(name), decimals: 2) mm]
#let ours(metric, column) = line("thesis-table-3.4.1", corpus, metric, "total").at(column)
#let theirs(metric, start, ..field) = reported("thesis-table-3.4.1", metric, "total", start, ..field)
#let dice(start) = ours("DSC", "level set " + start)
#let region(name) = line("thesis-table-3.4.1", corpus, "DSC", name).at("level set 2")
#let spread = theirs("DSC", "2", field: "sd")
#let tuned-on = data("thesis-table-3.4.1", corpus)

= Segmenting with a level set

Chapter 3 of the thesis outlines three regions with a Chan-Vese level set, which starts from a tracing
and is tuned by SMAC. It has no baseline, so we add the simplest: copy the tracing to every frame. Dice
mostly counts pixels far from the airway, so we also give the _wall error_, the mean distance between
the true and the found walls of the airway. As in the thesis, its four ways to start are scored on other
videos of the speakers that it was tuned on.

#claims(
  notebook,
  [the thesis's chapter 3],
  claim(
    [One tracing segments a speaker accurately, on other data too.],
    reported: [Dice #fixed(theirs("DSC", "2"), 1)% (SD #fixed(spread, 1)); surface distance
      #fixed(theirs("MSD", "2"), 1) mm],
    measured: [#fixed(dice("2"), 1)% and #fixed(ours("MSD", "level set 2"), 1) mm. Copying has
      #fixed(ours("DSC", "copy 2"), 1)% and #fixed(ours("MSD", "copy 2"), 1) mm. The wall errors are
      #mm("crop_level_set_wall") and #mm("crop_copy_wall").],
    data: tuned-on,
    rule: [Holds if our Dice is at most that SD below theirs.],
    holds: dice("2") > theirs("DSC", "2") - spread,
  ),
  claim(
    [A tracing for each speaker is nearly as good as one for each video.],
    reported: [#fixed(theirs("DSC", "1") - theirs("DSC", "2"), 1) points of Dice lost],
    measured: [#fixed(dice("1") - dice("2"), 1) points lost.],
    data: tuned-on,
    rule: [Holds if the loss is under that SD.],
    holds: dice("1") - dice("2") < spread,
  ),
  claim(
    [The mean of several tracings adds nothing to one.],
    reported: [Dice #fixed(theirs("DSC", "3"), 1)%],
    measured: [#fixed(dice("3"), 1)%, against #fixed(dice("2"), 1)% from one.],
    data: tuned-on,
    rule: [Holds if it gains under that SD.],
    holds: dice("3") - dice("2") < spread,
  ),
  claim(
    [One start for all speakers is the worst of four.],
    reported: [Dice #fixed(theirs("DSC", "4"), 1)%],
    measured: [#fixed(dice("4"), 1)%.],
    data: tuned-on,
    rule: [Holds if it is the lowest.],
    holds: ("1", "2", "3").all(start => dice("4") < dice(start)),
  ),
  claim(
    [The superior region is the hardest.],
    reported: [Dice #fixed(reported("thesis-table-3.4.1", "DSC", "superior", "2"), 1)%, the lowest],
    measured: [#fixed(region("superior"), 1)%. The inferior has #fixed(region("inferior"), 1)%, and the
      posterior #fixed(region("posterior"), 1)%.],
    data: tuned-on,
    rule: [Holds if it is the lowest.],
    holds: region("superior") < calc.min(region("inferior"), region("posterior")),
  ),
  claim(
    [Starting from the previous frame diverges.],
    reported: [no figure],
    measured: [Late in a clip, a wall error of #mm("drift_wall"), against #mm("steady_wall") from a fixed
      start.],
    data: data("previous-frame", corpus),
    rule: [Holds if it is the larger.],
    holds: number(key("drift_wall")) > number(key("steady_wall")),
  ),
  claim(
    [A tracing with a neutral velum is better.],
    reported: [a choice, made with no test],
    measured: [The superior region gains #value(key("neutral_gain"), decimals: 2) points of Dice on a random frame (95%
      interval #value(key("neutral_low"), decimals: 2) to #value(key("neutral_high"), decimals: 2)).],
    data: data("velum-position", corpus),
    rule: [Holds if the interval is above zero.],
    holds: number(key("neutral_low")) > 0,
  ),
)
