"""An offline gazetteer of countries, states and towns, from GeoNames (CC BY 4.0). It loads on first use."""

from groundswell.places.agreement import place_named
from groundswell.places.gazetteer import Place
from groundswell.places.profiles import geocode
from groundswell.places.sphere import distance_km

__all__ = ["Place", "distance_km", "geocode", "place_named"]
