"""Sentences of about three seconds that together use every phone."""

from vtlib.phantom.phones import REST

_TRANSCRIPTIONS = (
    # My brother keeps a pair of goats behind the barn.
    "M AY B R AH DH ER K IY P S AX P EH R AX V G OW T S B IH HH AY N D DH AX B AA R N",
    # She usually sings while washing the blue dishes.
    "SH IY Y UW ZH AX L IY S IH NG Z W AY L W AA SH IH NG DH AX B L UW D IH SH IH Z",
    # The boy took a thick book down from the top shelf.
    "DH AX B OY T UH K AX TH IH K B UH K D AW N F R AH M DH AX T AA P SH EH L F",
    # George chose a large peach and a jar of honey.
    "JH AO R JH CH OW Z AX L AA R JH P IY CH AE N D AX JH AA R AX V HH AH N IY",
    # Nine young monkeys ran along the narrow wall.
    "N AY N Y AH NG M AH NG K IY Z R AE N AX L AO NG DH AX N EH R OW W AO L",
    # Put the cold butter back before it gets too soft.
    "P UH T DH AX K OW L D B AH T ER B AE K B IH F AO R IH T G EH T S T UW S AO F T",
    # We measured the path around the frozen lake.
    "W IY M EH ZH ER D DH AX P AE TH ER AW N D DH AX F R OW Z AX N L EY K",
    # A noisy goose woke the whole village on Thursday.
    "AX N OY Z IY G UW S W OW K DH AX HH OW L V IH L IH JH AA N TH ER Z D EY",
    # Could you bring my father a cup of green tea?
    "K UH D Y UW B R IH NG M AY F AA DH ER AX K AH P AX V G R IY N T IY",
    # Heavy rain made the mountain road hard to find.
    "HH EH V IY R EY N M EY D DH AX M AW N T AX N R OW D HH AA R D T AX F AY N D",
    # Both children laughed at the puppy in the garage.
    "B OW TH CH IH L D R AX N L AE F T AE T DH AX P AH P IY IH N DH AX G ER AA ZH",
    # Sam bought some good shoes for the long voyage.
    "S AE M B AO T S AH M G UH D SH UW Z F ER DH AX L AO NG V OY IH JH",
    # They saw a purple kite dancing above the beach.
    "DH EY S AO AX P ER P AX L K AY T D AE N S IH NG AX B AH V DH AX B IY CH",
    # How many eggs do you think the cook will need now?
    "HH AW M EH N IY EH G Z D UW Y UW TH IH NG K DH AX K UH K W IH L N IY D N AW",
)

SENTENCES = tuple((REST, *line.split(), REST) for line in _TRANSCRIPTIONS)
