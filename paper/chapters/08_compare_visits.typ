#import "../claims.typ": addition
#import "../results.typ": results-of
#let (value, has, result) = results-of("08_compare_visits")

#addition[
  == Before against after

  To show where an airway changed between two visits, we align them on the hard palate and the
  pharyngeal wall, match tokens by phone, and resample them for a band that holds at all stations at once.
  Of #value("phantom_comparisons") simulated comparisons with no change, #value("phantom_false_alarms")%
  report one; testing frames at each station would report one in #value("phantom_false_alarms_frames")%.
  The simulated hollow of the figure is found, at random places on the tongue, in #value("phantom_found")%
  with phone labels, and in #value("phantom_found_unlabelled")% without.
  #if has("real_false_alarms") [
    Random halves of a real speaker's clips differ in #value("real_false_alarms", decimals: 2)%.
  ]
  These tests lack the noise between a person's real visits, which will be larger.

  #result("comparison", width: 85%)
]
