"""A stage ahead of the window that lets a model outlive its routers.

`vanishing` notices that access points have gone. An `inquiry` then gathers a `sample` of scans, in which
`matching` looks for the strangers that took their place. `stage` puts those strangers' readings in the old
columns, so that the method goes on as before. If too much `harm` is left, it says that the home is lost.
"""
