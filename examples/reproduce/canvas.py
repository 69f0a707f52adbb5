from matplotlib.figure import Figure


def panels(*titles):
    figure = Figure(figsize=(4 * len(titles), 3.4), layout="constrained")
    axes = figure.subplots(1, len(titles), squeeze=False)[0]
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title)
    return figure, axes
