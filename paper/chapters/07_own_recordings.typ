#import "../claims.typ": addition

#addition[
  == From a folder to a table

  One command, `vtlib analyse`, takes a folder of recordings to tidy tables and a page for review. The
  notebook `07_own_recordings` goes through it, with spoilt frames and a file that is cut off.
]
