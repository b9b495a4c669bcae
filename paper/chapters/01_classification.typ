#import "../results.typ": results-of
#let (value, has, result) = results-of("01_classification")

= Phoneme classification

Chapter 2 of the thesis names 27 sustained sounds from one image of 32 × 32 pixels, with a small
convolutional network. Its images are not public, so we follow its protocol on phantom speakers.
#value("pretrained")

#result("thesis-table-2.4.1")
#result("thesis-figure-2.4.1", width: 70%)
#result("thesis-figure-2.7.1")

== A better classifier

Ours segments the frame first, and describes it at stations that line up between speakers. A linear
discriminant then names the sound. On fresh phantoms it is right in #value("phantom_top1_ours")%, and
the thesis's network in #value("phantom_top1_thesis")%. With voiced and voiceless pairs merged, their
errors are #value("phantom_merged_errors_ours")% and #value("phantom_merged_errors_thesis")%.
#if has("rainbow_top1_ours") [
  In one real speaker's running speech, with every choice made on inner folds, ours is right in
  #value("rainbow_top1_ours")%, the thesis's network in #value("rainbow_top1_thesis")%, and logistic
  regression on pixels in #value("rainbow_top1_logistic")%.
]

#result("methods")

== The two visual claims

The thesis sees the vowel diagram in its network's embedding. On the phantom, their Procrustes
correlation is #value("phantom_procrustes_trained", decimals: 2), and that of the raw pixels is
#value("phantom_procrustes_pixels", decimals: 2).
#if has("rainbow_procrustes_trained") [
  On the real speaker they are #value("rainbow_procrustes_trained", decimals: 2) and
  #value("rainbow_procrustes_pixels", decimals: 2).
]

#result("thesis-figure-2.4.2")
#result("vowel-diagram")
#result("thesis-figure-2.7.2", width: 70%)
#result("thesis-figure-2.7.3", width: 70%)

It also finds that the network looks at the articulators. On the phantom,
#value("phantom_saliency_trained")% of the saliency lies within 6 mm of the airway, against
#value("phantom_saliency_untrained")% for untrained networks.

#result("thesis-figure-2.4.3", corpus: "phantom", width: 80%)
#result("saliency")
