from retigrade.cli.shared import Model, Photographs, Results, console


def explain(paths: Photographs, output: Results, model: Model = "default") -> None:
    """Draw a model's preprocessing, Grad-CAM, attention and autoencoder features."""
    from retigrade.explanations.explain import explain as explain_photographs
    from retigrade.reports.page import REPORT_FILE

    explain_photographs(paths, output, model=model, console=console)
    console.print(f"Report: {output / REPORT_FILE}")
