"""An offline gazetteer of countries, states and towns, from GeoNames (CC BY 4.0). It loads on first use."""

from groundswell.text.places.agreement import places_named
from groundswell.text.places.gazetteer import Place
from groundswell.text.places.profiles import geocode
from groundswell.text.places.sphere import distance_km

__all__ = ["Place", "distance_km", "geocode", "places_named"]
