#import "../results.typ": results-of
#let (value, has, result) = results-of("07_own_recordings")

= From a folder to a table

One command takes a folder of recordings to tidy tables and a page for review. Here it runs on a
simulated folder of #value("recordings") recordings, with spoilt frames and a file that is cut off.

#result("recordings")
#result("lips-by-phone")
