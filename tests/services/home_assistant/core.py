"""Runs Home Assistant's own core and MQTT integration, under Home Assistant's own Python.

Each line of input is the id of a button to press, or else empty. Each is answered with a line of JSON: every
device and its entities. Its web server, and all that searches the network, are left out.
"""

import asyncio
import json
import logging
import sys

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.helpers import device_registry, entity_registry
from homeassistant.setup import async_setup_component


async def start(folder, broker):
    hass = core.HomeAssistant(folder)
    loader.async_setup(hass)
    hass.config.skip_pip = True
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await loader.async_get_custom_components(hass)
    assert await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update({"http", "file_upload"})
    assert await async_setup_component(hass, "mqtt", {})
    await hass.async_start()
    if not hass.config_entries.async_entries("mqtt"):  # fill in the form that a user would
        form = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
        others = {"other_settings": {"set_client_cert": False, "set_ca_cert": "off"}}
        done = await hass.config_entries.flow.async_configure(form["flow_id"], broker | others)
        assert done["type"] == "create_entry", done
    return hass


def devices(hass):
    [entry] = hass.config_entries.async_entries("mqtt")
    return {
        device.name: {
            entity.original_name: state.as_dict()
            for entity in entity_registry.async_entries_for_device(entity_registry.async_get(hass), device.id)
            if (state := hass.states.get(entity.entity_id))
        }
        for device in device_registry.async_entries_for_config_entry(
            device_registry.async_get(hass), entry.entry_id
        )
    }


async def main(folder, broker):
    hass = await start(folder, json.loads(broker))
    while line := await asyncio.to_thread(sys.stdin.readline):
        if button := line.strip():
            await hass.services.async_call("button", "press", {"entity_id": button}, blocking=True)
        print(json.dumps(devices(hass), default=str), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(main(*sys.argv[1:]))
