from . import anomaly as anomaly
from . import articulation as articulation
from . import compendium as compendium
from . import corpora as corpora
from . import distance as distance
from . import io as io
from . import metrics as metrics
from . import phantom as phantom
from . import plots as plots
from . import schema as schema
from .articulation.constriction import constrictions as constrictions
from .articulation.tables import token_table as token_table
from .classification.classifier import PhonemeClassifier as PhonemeClassifier
from .contours.detection import detect_contours as detect_contours
from .distance.profile import distance_function as distance_function
from .io.netcdf import open_results as open_results
from .io.recording import read_recording as read_recording
from .pipeline.batch import analyse_all as analyse_all
from .pipeline.single import analyse as analyse
from .review.corrections import export_frame as export_frame
from .review.report import view as view
from .schema import InputError as InputError
from .schema import make_recording as make_recording
from .segmentation.pipeline import segment as segment
from .study.collection import Study as Study
from .visits.comparison import compare as compare

__version__: str
