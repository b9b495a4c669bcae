#import "../claims.typ": addition, claim, claims
#import "../results.typ": fixed, reported, results-of
#let notebook = "01_classification"
#let (value, number, line, data, has, result) = results-of(notebook)
#let real = has("rainbow_top1_ours")
#let corpus = if real { "rainbow" } else { "phantom" }
#let accuracy = line("thesis-table-2.4.1", "phantom", "all", "top-1")
// A short part of the passage has too few vowels.
#let vowels = if has("rainbow_procrustes_trained") { "rainbow" } else { "phantom" }
#let diagram(of) = line("vowel-diagram", vowels, of)
#let fit(of) = fixed(diagram(of).at("Procrustes correlation"), 2)
#let saliency(of) = line("saliency", corpus, of)

= Naming phones from one image

Van Leeuwen (2019, chapter 2) names sustained sounds with a small convolutional network. We follow
that protocol on phantom speakers, and put numbers on the two claims that rest on pictures.
#if "No " in value("pretrained") [The thesis pretrains on CIFAR-10, which this run did not have.]

#claims(
  notebook,
  [the thesis's chapter 2],
  claim(
    [One image names the sound of an unseen speaker.],
    reported: [#fixed(reported("thesis-table-2.4.1", "top-1", "test", "all"), 1)% right],
    measured: [#fixed(accuracy.test, 1)% in the test speakers, and #fixed(accuracy.tuning, 1)% in the
      others. Logistic regression has #fixed(accuracy.logistic, 1)%, and chance #fixed(accuracy.chance, 1)%.],
    data: data("thesis-table-2.4.1", "phantom"),
    rule: [Holds if it beats both.],
    holds: accuracy.test > calc.max(accuracy.logistic, accuracy.chance),
  ),
  claim(
    [Most errors confuse a voiced sound with its voiceless partner.],
    reported: [a confusion matrix],
    measured: [#value("voicing_share_all", decimals: 0)% of the errors among all sounds, and
      #value("voicing_share_consonants", decimals: 0)% among consonants.],
    data: data("thesis-table-2.4.1", "phantom"),
    rule: [Holds if over half of all.],
    holds: number("voicing_share_all") > 50,
  ),
  claim(
    [The embedding resembles the vowel diagram.],
    reported: [a plot],
    measured: [A Procrustes correlation of #fit("trained network"). But an untrained network has
      #fit("untrained network"), and the pixels #fit("pixels"). Most of these tokens trained it.],
    data: data("vowel-diagram", vowels),
    rule: [Holds if few random relabellings fit as well: p = #fixed(diagram("trained network").p, 3).],
    holds: diagram("trained network").p < 0.05,
  ),
  claim(
    [The network looks at the articulators.],
    reported: [saliency maps],
    measured: [#value(corpus + "_saliency_trained")% of the saliency lies near the airway, against
      #value(corpus + "_saliency_untrained")% before training.],
    data: data("saliency", corpus),
    rule: [Holds if the two intervals are apart.],
    holds: saliency("trained network").at("95% from") > saliency("untrained networks").to,
  ),
)

We could not test the network across real people.
#if real [Within one real speaker's running speech it names #value("rainbow_top1_thesis")% of the phones,
  and logistic regression #value("rainbow_top1_logistic")%.]

#addition[
  == Phones

  Our classifier segments the frame first, and describes it at stations that line up between speakers.
  A linear discriminant then names the sound. On fresh phantoms it is right in
  #value("phantom_top1_ours")%, and the thesis's network in #value("phantom_top1_thesis")%.
  #if real [
    In one real speaker's running speech, with every choice made on inner folds, they are right in
    #value("rainbow_top1_ours")% and #value("rainbow_top1_thesis")%. We scored that twice: the notebook
    says why.
  ]

  #result("methods", corpus: corpus)
]
