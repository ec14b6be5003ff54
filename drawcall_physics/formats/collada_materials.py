"""The diffuse colours and textures of a COLLADA file."""

from xml.etree.ElementTree import Element

from drawcall_physics.formats.collada_document import Document, floats
from drawcall_physics.formats.surfaces import Look, clipped_color


def bound_looks(document: Document) -> dict[tuple[Element, str | None], Look]:
    """For a <geometry> and the symbol that its faces name. The first placing of it decides."""
    looks: dict[tuple[Element, str | None], Look] = {}
    known: dict[Element, Look] = {}
    for instance in document.root.iter("instance_geometry"):
        for binding in instance.iterfind("bind_material/technique_common/instance_material"):
            try:
                geometry = document.follow(instance, "url", "geometry")
                material = document.follow(binding, "target", "material")
                for user in material.findall("instance_effect")[:1]:
                    if (effect := document.follow(user, "url", "effect")) not in known:
                        known[effect] = Look()  # a bad one is tried once
                        known[effect] = _look(document, effect)
                    looks.setdefault((geometry, binding.get("symbol")), known[effect])
            except ValueError:  # a material moves nothing, so it never stops a load
                continue
    return looks


def _look(document: Document, effect: Element) -> Look:
    if (color := effect.find("profile_COMMON/technique/*/diffuse/color")) is not None:
        return Look(clipped_color(floats(color)[:3].tolist()))
    if (texture := effect.find("profile_COMMON/technique/*/diffuse/texture")) is None:
        return Look()
    # A sampler names a surface, which names an image. Some exporters name the image at once.
    steps = {step.get("sid"): step for step in effect.iter("newparam")}
    name = texture.get("texture", "")
    for path in "sampler2D/source", "surface/init_from":
        if name in steps:
            name = steps[name].findtext(path, name).strip()
    image = document.follow(Element("texture", url=name), "url", "image")
    return Look(image=image.findtext("init_from/ref") or image.findtext("init_from"))
