from . import bursts as bursts
from . import tables as tables
