from . import changes as changes
from . import contours as contours
from . import frames as frames
from . import overlays as overlays
from . import profiles as profiles
