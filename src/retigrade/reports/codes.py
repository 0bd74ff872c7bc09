"""The coded terms that DICOM and FHIR results share, each as a code and its meaning."""

from retigrade.photos.identity import Eye

Term = tuple[str, str]

SCREENING: Term = ("134395001", "Diabetic retinopathy screening")  # SNOMED CT
EYE_SITES: dict[Eye, Term] = {
    "left": ("8966001", "Left eye structure"),
    "right": ("18944008", "Right eye structure"),
}
SEVERITY_QUESTIONS: dict[Eye, Term] = {  # LOINC
    "left": ("71490-7", "Left eye Diabetic retinopathy severity level"),
    "right": ("71491-5", "Right eye Diabetic retinopathy severity level"),
}
SEVERITY_ANSWERS: tuple[Term, ...] = (  # LOINC, by grade
    ("LA18643-9", "No apparent retinopathy"),
    ("LA18644-7", "Mild non-proliferative retinopathy"),
    ("LA18645-4", "Moderate non-proliferative retinopathy"),
    ("LA18646-2", "Severe non-proliferative retinopathy"),
    ("LA18648-8", "Proliferative retinopathy"),
)
SEVERITY_IN_SNOMED = {1: "312903003", 2: "312904009", 3: "312905005", 4: "59276001"}
