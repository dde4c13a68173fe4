"""The live renderer: figures, drawn with pyqtgraph."""
