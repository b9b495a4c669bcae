#import "../results.typ": results-of
#let (value, has, result) = results-of("08_compare_visits")

= Before against after

To show where a speaker's airway changed between two visits, we align them on the hard palate and
the pharyngeal wall, and measure both on one set of gridlines. Tokens are matched by phone and
resampled, which gives intervals that hold for all stations at once. They include an allowance for
the error that a visit's tokens share.

#result("comparison")

Of #value("phantom_comparisons") simulated comparisons with a shifted head and no change,
#value("phantom_false_alarms")% report one. Testing frames at each station would report one in
#value("phantom_false_alarms_frames")%. A simulated hollow of 3 mm is found within 10 mm of its place
in #value("phantom_found")%, and in #value("phantom_found_unlabelled")% without phone labels. The
smallest detectable change is typically #value("phantom_detectable") mm.

#result("false-alarms", corpus: "phantom")
#result("detection")

#if has("real_false_alarms") [
  When a real speaker's unlabelled clips are halved at random, #value("real_false_alarms")% of the
  comparisons report a change, and the smallest detectable one is #value("real_detectable") mm.
  #result("false-alarms", corpus: "timit-masks")
]

Neither test has the noise between a person's real visits, which will be larger. No patient was
measured.
