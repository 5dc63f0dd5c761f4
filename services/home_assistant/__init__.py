"""Shows one team's residents in Home Assistant, through an MQTT broker. The notifier runs it."""
