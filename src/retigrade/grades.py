"""The International Clinical Diabetic Retinopathy (ICDR) scale."""

GRADE_NAMES = ("none", "mild", "moderate", "severe", "proliferative")
GRADE_COUNT = len(GRADE_NAMES)
REFERABLE_GRADE = 2
