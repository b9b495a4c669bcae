#import "../claims.typ": addition, claim, claims
#import "../results.typ": fixed, reported, results-of
#let notebook = "04_convlstm_contours"
#let (value, number, line, data, has, result) = results-of(notebook)
#let real = has("real_cityblock_ours")
#let (corpus, key) = if real { ("timit-masks", "real_") } else { ("phantom", "phantom_") }
#let px(name) = [#value(name, decimals: 2) px]
#let theirs(table, model) = reported("hebbar-table-" + table, "distance", "mean", model)
#let change(before, after) = [#fixed(before, 2) → #fixed(after, 2) px]
#let their-change(table) = change(theirs(table, "baseline"), theirs(table, "ConvLSTM"))
#let errors(when) = ("_baseline", "_convlstm").map(model => number(key + when + model))
#let gain(when) = errors(when).first() - errors(when).last()
#let ablation = line("hebbar-table-4", "phantom", "mean")
#let windows = line("windows", "phantom", "mean")
// An ablation of the memory says nothing if the memory does nothing.
#let context-helps = ablation.ConvLSTM < 0.99 * ablation.at("no context")
#let ablated(rule, holds) = (
  data: data("windows", "phantom"),  // the one fold of all ablations
  ..if context-helps { (rule: rule, holds: holds) } else { (rule: [Our model gained nothing from context.]) },
)

= Contours from neighbouring frames

Hebbar et al. (2020) label the pixels of each articulator's contour with a per-frame network, and add a
convolutional LSTM. We give the two equal training, with fewer speakers than they had and a small
recurrent layer. Their two models also differ in their loss, so we add a control: the ConvLSTM model with
_no context_, which forgets after each frame. Errors are mean city-block distances.

#claims(
  notebook,
  [Hebbar et al.],
  claim(
    [The ConvLSTM lowers the per-frame network's error.],
    reported: their-change("1"),
    measured: [#change(..errors("cityblock")). With no context it has #px(key + "cityblock_no_context"),
      and copying #px(key + "cityblock_copy").
      #if real [On the phantom, #change(number("phantom_cityblock_baseline"), number("phantom_cityblock_convlstm")).]],
    data: data("hebbar-table-1", corpus),
    rule: [Holds if the error falls.],
    holds: gain("cityblock") > 0,
  ),
  if has(key + "contact_ours") and has(key + "apart_ours") {
    claim(
      [It helps most where articulators touch.],
      reported: [#their-change("2") in contact; #their-change("3") apart],
      measured: [#change(..errors("contact")) in contact; #change(..errors("apart")) apart.],
      data: data("hebbar-table-2", corpus),
      rule: [Holds if it falls, and more in contact.],
      holds: gain("contact") > calc.max(gain("apart"), 0),
    )
  },
  claim(
    [Training on every third frame is better than on all.],
    reported: change(theirs("4", "every frame"), theirs("4", "ConvLSTM")),
    measured: [#change(ablation.at("every frame"), ablation.ConvLSTM). With no context,
      #px("phantom_ablation_no_context").],
    ..ablated([Holds if the error falls.], ablation.ConvLSTM < ablation.at("every frame")),
  ),
  claim(
    [Looking both ways adds little.],
    reported: change(theirs("4", "ConvLSTM"), theirs("4", "bidirectional")),
    measured: [#change(ablation.ConvLSTM, ablation.bidirectional).],
    ..ablated([Holds if it gains under a tenth.], ablation.bidirectional > 0.9 * ablation.ConvLSTM),
  ),
  claim(
    [A window of one second is best.],
    reported: [a plot],
    measured: [#fixed(windows.at("1 s"), 2) px. Half as long has #fixed(windows.at("0.5 s"), 2), and twice
      as long #fixed(windows.at("2 s"), 2).],
    ..ablated([Holds if it is the lowest.], windows.at("1 s") < calc.min(windows.at("0.5 s"), windows.at("2 s"))),
  ),
)

#addition[
  == Named contours

  We cut our segmenter's outlines into the named contours of Hebbar et al., as ordered lines. We
  give no comparison with their networks: our lines are drawn by the function that builds the reference,
  which favours them, and our segmenter trained on other data.

  #result("named-contours", corpus: "phantom", width: 80%)
]
