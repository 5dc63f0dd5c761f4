"""Bodies in the shape that Traccar forwards."""

from hearthwatch.clock import to_datetime


def forwarded(device_id, time, rssi=None, place=None, fixed_at=None, protocol="watch", **attributes):
    def stamp(millis):
        return to_datetime(millis).isoformat(timespec="milliseconds")

    heard = [{"macAddress": name.upper(), "signalStrength": level} for name, level in (rssi or {}).items()]
    latitude, longitude = place or (0.0, 0.0)
    position = {
        "id": 0,
        "protocol": protocol,
        "attributes": {"motion": False, **attributes},
        "serverTime": stamp(time),
        "deviceTime": stamp(time),
        "fixTime": stamp(fixed_at or time),
        "valid": place is not None,
        "latitude": latitude,
        "longitude": longitude,
        "address": None,
        "network": {"radioType": "gsm", "wifiAccessPoints": heard} if heard else None,
    }
    return {"position": position, "device": {"id": 3, "name": "A watch", "uniqueId": device_id}}
