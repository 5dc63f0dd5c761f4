-- Each alert is one event in Home Assistant, however often the notifier or the broker restarts.
ALTER TABLE alerts ADD mqtt_sent_at timestamptz;
