import chainreg
from tests.cases import Case


def mixed(**keywords):
    members = [chainreg.EllipsoidPacking(), chainreg.DyadicChaining(), chainreg.Regressor()]
    return chainreg.Mixture(members, **keywords)


def nested(**keywords):
    inner = chainreg.Mixture([chainreg.Regressor(), chainreg.BOA()], chainreg.EWA())
    return chainreg.Mixture([inner, chainreg.Regressor(seed=1)], chainreg.FixedShare(), **keywords)


CASES = [Case("Mixture", mixed, width=2), Case("Mixture-nested", nested, missing=True)]
