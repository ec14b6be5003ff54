"""The GLSL. Light is summed in linear colour, and the framebuffer encodes it as sRGB."""

_COMMON = """
uniform mat4 projection;
uniform mat3 level;  // columns for right, up and back
uniform vec3 eye, backwards, sun;
uniform float exposure;

vec3 linear(vec3 srgb) {
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

bool is_behind_eye(vec3 point) {
    return parallel && dot(point - eye, backwards) > 0.0;
}

vec3 sky(vec3 ray) {
    const vec3 HORIZON = vec3(0.76, 0.82, 0.88), ZENITH = vec3(0.20, 0.40, 0.78);
    const vec3 BELOW = vec3(0.40, 0.50, 0.63);
    float rise = dot(ray, level[1]), away = rise > 0.0 ? 4.0 * rise : -1.6 * rise;
    return mix(rise > 0.0 ? ZENITH : BELOW, HORIZON, exp(-away));
}
"""

_MESH_VERTEX = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in mat4 model;
layout(location = 7) in vec4 color;
layout(location = 8) in vec4 size_and_ground;
layout(location = 9) in vec3 shift;
uniform bool symmetric;
out vec3 v_point, v_normal;
out vec2 v_uv;
flat out vec4 v_color;
flat out float v_ground, v_hand;

void main() {
    vec3 size = size_and_ground.xyz;
    mat3 m = mat3(model[0].xyz * size.x, model[1].xyz * size.y, model[2].xyz * size.z);
    v_hand = dot(cross(m[0], m[1]), m[2]) < 0.0 ? -1.0 : 1.0;
    if (symmetric) {  // mirror it back, so that its back faces can be culled
        m[0] *= v_hand;
        v_hand = 1.0;
    }
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    v_normal = normalize(cofactors * normal);
    v_point = m * position + (model * vec4(shift, 1.0)).xyz;
    v_uv = uv;
    v_color = vec4(linear(color.rgb), color.a);
    v_ground = size_and_ground.w;
    gl_Position = projection * vec4(v_point, 1.0);
}
"""

_MESH_FRAGMENT = """
in vec3 v_point, v_normal;
in vec2 v_uv;
flat in vec4 v_color;
flat in float v_ground, v_hand;
uniform sampler2D image;
uniform sampler2DArrayShadow shadows;
uniform mat4 near_shadow, far_shadow;
uniform vec2 texels;
uniform float haze;
out vec4 result;

const vec3 SUN = vec3(0.84, 0.76, 0.62);
const vec3 SKY_LIGHT = vec3(0.36, 0.42, 0.53), GROUND_LIGHT = vec3(0.21, 0.19, 0.17);

vec3 on_map(mat4 map, float texel, vec3 n) {
    // Lifted off the surface by more than the filter's reach, so that it does not shade itself.
    float slant = length(cross(n, sun));
    return (map * vec4(v_point + n * texel * (0.6 + 3.2 * slant), 1.0)).xyz;
}

float sunlit(vec3 n) {
    vec3 near = on_map(near_shadow, texels.x, n), far = on_map(far_shadow, texels.y, n);
    bool is_near = all(lessThan(abs(near), vec3(0.99)));
    vec3 at = is_near ? near : far;
    float spread = (is_near ? 0.75 : 0.5) / float(textureSize(shadows, 0).x), sum = 0.0;
    vec4 middle = vec4(at.xy * 0.5 + 0.5, is_near ? 0.0 : 1.0, at.z * 0.5 + 0.5);
    // Each look blends four texels. More looks would be dear without a GPU.
    for (int x = -1; x <= 1; x += 2)
        for (int y = -1; y <= 1; y += 2)
            sum += texture(shadows, middle + vec4(x, y, 0, 0) * spread);
    vec3 edge = abs(far);
    return mix(sum / 4.0, 1.0, smoothstep(0.85, 1.0, max(edge.x, max(edge.y, edge.z))));
}

// From -1 to 1, averaged over the pixel so that it fades with distance and does not shimmer.
float checker(vec2 at) {
    vec2 width = fwidth(at) + 1e-4;
    vec2 wave = abs(fract((at - 0.5 * width) * 0.5) - 0.5)
              - abs(fract((at + 0.5 * width) * 0.5) - 0.5);
    return 4.0 * wave.x * wave.y / (width.x * width.y);
}

void main() {
    vec3 n = normalize(v_normal) * (gl_FrontFacing ? 1.0 : -1.0);
    vec3 back = parallel ? backwards : normalize(eye - v_point);
    float rise = dot(n, level[1]);
    vec4 color = v_color;
#ifdef TEXTURED
    vec4 texel = texture(image, v_uv);
    if (texel.a < 0.5) discard;
    color.rgb *= texel.rgb;
#else
    float tile = checker((v_point * level).xz);
    color.rgb *= 1.0 + 0.055 * v_ground * smoothstep(0.3, 0.6, rise) * tile;
#endif
    // The ground goes on beneath the eye, or it would end above the picture's bottom edge.
    if (is_behind_eye(v_point) && (v_ground == 0.0 || dot(v_point - eye, level[1]) > 0.0)) discard;
    float direct = max(dot(n, sun), 0.0) * sunlit(n);
    vec3 ambient = mix(GROUND_LIGHT, SKY_LIGHT, 0.5 + 0.5 * rise) * (0.9 + 0.25 * dot(n, back));
    vec3 light = color.rgb * (SUN * direct + ambient);
    float gloss = 1.0 - v_ground;
    light += gloss * 0.22 * SUN * direct * pow(max(dot(n, normalize(sun + back)), 0.0), 60.0);
    float grazing = 1.0 - clamp(dot(n, back), 0.0, 1.0);
    grazing *= grazing * grazing * grazing;
    light = mix(light, sky(reflect(-back, n)), gloss * (0.01 + 0.12 * grazing));
    // Highlights roll off towards white instead of clipping.
    light = min(light, 0.8) + 0.2 * (1.0 - exp(-5.0 * max(light - 0.8, 0.0)));
    float clear = parallel ? 1.0 : exp(-pow(distance(eye, v_point) / haze, 1.6));
    float alpha = color.a + (1.0 - color.a) * grazing * color.a;
    result = vec4(exposure * mix(sky(-back), light, clear), alpha);
}
"""

_DEPTH_FRAGMENT = """
in vec2 v_uv;
uniform sampler2D image;

void main() {
#ifdef TEXTURED
    if (texture(image, v_uv).a < 0.5) discard;
#endif
}
"""

_SKY_VERTEX = """
uniform mat3 lens;  // from a point of the picture to its ray
out vec3 v_ray;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    v_ray = lens * vec3(corner, -1.0);
    gl_Position = vec4(corner, 1.0, 1.0);
}
"""

_SKY_FRAGMENT = """
in vec3 v_ray;
out vec4 result;

void main() {
    result = vec4(exposure * sky(normalize(v_ray)), 1.0);
}
"""

_LINE_VERTEX = """
layout(location = 0) in vec3 start;
layout(location = 1) in vec3 end;
layout(location = 2) in vec4 color;
uniform float opacity, line_lift;
out vec3 v_point;
flat out vec4 v_color;

void main() {
    v_point = gl_VertexID == 0 ? start : end;
    vec3 back = parallel ? backwards : eye - v_point;
    gl_Position = projection * vec4(v_point + line_lift * back, 1.0);
    v_color = vec4(linear(color.rgb), color.a * opacity);
}
"""

_LINE_FRAGMENT = """
in vec3 v_point;
flat in vec4 v_color;
out vec4 result;

void main() {
    if (is_behind_eye(v_point)) discard;
    result = v_color;
}
"""

_TEXTURED = "#define TEXTURED\n"

_PROGRAMS = {
    "mesh": (_MESH_VERTEX, _MESH_FRAGMENT),
    "textured mesh": (_MESH_VERTEX, _TEXTURED + _MESH_FRAGMENT),
    "depth": (_MESH_VERTEX, _DEPTH_FRAGMENT),
    "textured depth": (_MESH_VERTEX, _TEXTURED + _DEPTH_FRAGMENT),
    "sky": (_SKY_VERTEX, _SKY_FRAGMENT),
    "lines": (_LINE_VERTEX, _LINE_FRAGMENT),
}


def sources(name: str, is_parallel: bool) -> tuple[str, str]:
    """A program's vertex and fragment shader, for an orthographic view or for perspective."""
    # As a uniform, its `discard` would slow perspective by an eighth without a GPU.
    head = f"#version 330 core\nconst bool parallel = {str(is_parallel).lower()};{_COMMON}"
    vertex, fragment = _PROGRAMS[name]
    return head + vertex, head + fragment
