"""Small whole programs in NumPy's dialect. Each takes a library and the length of a side."""


def field(np, *shape):
    return np.random.default_rng(0).random(shape)


def photograph(np, n):
    y, x = np.ogrid[:n, : n * 4 // 3]
    shade = 90 + 70 * np.sin(x / 17) * np.cos(y / 11)
    return (shade[..., None] + np.array([0, 20, 40]) + (x * y % 23)[..., None]).astype(np.uint8)


def sound(np, n):
    t = np.arange(n * n) / 16_000
    return np.sin(2 * np.pi * (200 + 30 * t) * t) + 0.2 * np.sin(2 * np.pi * 3100 * t)


# Time-steppers


def gray_scott(np, n):
    def laplacian(a):
        return np.roll(a, 1, 0) + np.roll(a, -1, 0) + np.roll(a, 1, 1) + np.roll(a, -1, 1) - 4 * a

    u, v = np.ones((n, n)), 0.2 * field(np, n, n)
    for _ in range(100):
        reaction = u * v * v
        u += 0.16 * laplacian(u) - reaction + 0.035 * (1 - u)
        v += 0.08 * laplacian(v) + reaction - 0.1 * v
    return v


def wave(np, n):
    now = before = field(np, n, n).astype(np.float32)
    for _ in range(100):
        p = np.pad(now, 1, mode="edge")
        curvature = p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * now
        before, now = now, 2 * now - before + 0.2 * curvature
    return now


def life(np, n):
    cells = (field(np, n, n) < 0.3).astype(np.uint8)
    shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    for _ in range(50):
        neighbours = sum(np.roll(cells, shift, (0, 1)) for shift in shifts)
        cells = ((neighbours == 3) | (cells == 1) & (neighbours == 2)).astype(np.uint8)
    return cells


def lattice_boltzmann(np, n):
    cx, cy = np.array([0, 0, 1, 1, 1, 0, -1, -1, -1]), np.array([0, 1, 1, 0, -1, -1, -1, 0, 1])
    weights = np.array([16, 4, 1, 4, 1, 4, 1, 4, 1]) / 36
    f = 1 + 0.01 * field(np, n // 2, n, 9)
    for _ in range(10):
        for i in range(9):
            f[:, :, i] = np.roll(np.roll(f[:, :, i], cx[i], axis=1), cy[i], axis=0)
        density = np.sum(f, 2)
        ux, uy = np.sum(f * cx, 2) / density, np.sum(f * cy, 2) / density
        settled = np.zeros(f.shape)
        for i in range(9):
            along = cx[i] * ux + cy[i] * uy
            shape = 1 + 3 * along + 4.5 * along**2 - 1.5 * (ux**2 + uy**2)
            settled[:, :, i] = density * weights[i] * shape
        f += (settled - f) / 0.6
    return f


def spectral_phases(np, n):
    c = 0.1 * field(np, n, n) - 0.05
    k2 = (2 * np.pi) ** 2 * (np.fft.fftfreq(n)[:, None] ** 2 + np.fft.rfftfreq(n) ** 2)
    for _ in range(20):
        spectrum = (np.fft.rfft2(c) - 0.1 * k2 * np.fft.rfft2(c**3 - c)) / (1 + 0.1 * k2**2)
        c = np.fft.irfft2(spectrum, c.shape)
    return c


def gravity(np, n):
    position, velocity = field(np, n, 3), np.zeros((n, 3))
    for _ in range(10):
        apart = position[None] - position[:, None]
        pull = (np.sum(apart**2, axis=-1) + 0.01) ** -1.5
        velocity += 1e-5 * np.sum(apart * pull[..., None], axis=1)
        position += 0.01 * velocity
    return position


def pendulum(np, n):
    def slope(y):
        return np.array([y[1], -0.1 * y[1] - np.sin(y[0])])

    y, dt = np.array([2.0, 0.0]), 0.01
    for _ in range(4 * n):
        a = slope(y)
        b = slope(y + dt / 2 * a)
        c = slope(y + dt / 2 * b)
        y = y + dt / 6 * (a + 2 * b + 2 * c + slope(y + dt * c))
    return y


def implicit_heat(np, n):
    """Alternates between LAPACK and elementwise work, and so between two pools of threads."""
    u = field(np, n, n)
    matrix = 3 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
    for _ in range(10):
        u = np.linalg.solve(matrix, u + 0.1 * np.tanh(u) * np.exp(-u * u)).T
    return u


# Images


def edges(np, n):
    grey = photograph(np, 2 * n).astype(np.float32) @ np.array([0.3, 0.59, 0.11], np.float32)
    p = np.pad(grey, 1, mode="reflect")
    across = (p[:-2, 2:] + 2 * p[1:-1, 2:] + p[2:, 2:]) - (
        p[:-2, :-2] + 2 * p[1:-1, :-2] + p[2:, :-2]
    )
    down = (p[2:, :-2] + 2 * p[2:, 1:-1] + p[2:, 2:]) - (
        p[:-2, :-2] + 2 * p[:-2, 1:-1] + p[:-2, 2:]
    )
    strength = np.hypot(across, down)
    return (strength / strength.max()) ** 0.8 * np.cos(np.arctan2(down, across))


def blur_and_equalise(np, n):
    image = photograph(np, 2 * n)
    height, width, _ = image.shape
    p = np.pad(image, ((2, 2), (2, 2), (0, 0)), mode="edge").astype(np.uint16)
    total = sum(p[i : i + height, j : j + width] for i in range(5) for j in range(5))
    blurred = (total // 25).astype(np.uint8)
    shares = np.cumsum(np.bincount(blurred.ravel(), minlength=256)) / blurred.size
    return np.clip(255 * shares, 0, 255).astype(np.uint8)[blurred]


def rotate(np, n):
    image = photograph(np, 2 * n)[..., 0].astype(np.float64)
    height, width = image.shape
    y, x = np.meshgrid(np.arange(height), np.arange(width), indexing="ij")
    v = np.clip(y * np.cos(0.3) - x * np.sin(0.3), 0, height - 1.001)
    u = np.clip(y * np.sin(0.3) + x * np.cos(0.3), 0, width - 1.001)
    i, j = np.floor(v).astype(int), np.floor(u).astype(int)
    s, t = v - i, u - j
    top = image[i, j] * (1 - t) + image[i, j + 1] * t
    return top * (1 - s) + (image[i + 1, j] * (1 - t) + image[i + 1, j + 1] * t) * s


# Sound


def spectrogram(np, n):
    frames = np.lib.stride_tricks.sliding_window_view(sound(np, 2 * n), 256)[::128]
    power = np.abs(np.fft.rfft(frames * np.hanning(256))) ** 2
    bands = np.maximum(0, 1 - np.abs(np.arange(129)[:, None] - np.linspace(0, 128, 40)) / 4)
    return 10 * np.log10(power @ bands + 1e-6)


def filter_and_resample(np, n):
    signal = sound(np, 2 * n)
    taps = np.sinc(0.25 * np.arange(-32, 33)) * np.hamming(65)
    smooth = np.convolve(signal, taps / taps.sum(), mode="same")
    times = np.arange(signal.size)
    resampled = np.interp(np.linspace(0, signal.size - 1, signal.size * 3 // 2), times, smooth)
    return np.tanh(2 * resampled / np.percentile(np.abs(resampled), 99))


# Statistics and learning


def option_prices(np, n):
    steps = np.random.default_rng(0).standard_normal((40 * n, 64))
    paths = 100 * np.exp(np.cumsum(0.0002 + 0.02 * steps, axis=1))
    payoff = np.where(paths.max(axis=1) < 130, np.maximum(paths.mean(axis=1) - 100, 0), 0)
    return np.array([payoff.mean(), payoff.std(), np.median(paths[:, -1])])


def k_means(np, n):
    points = field(np, 40 * n, 8)
    centres = points[:10].copy()
    for _ in range(5):
        labels = np.argmin(np.linalg.norm(points[:, None] - centres, axis=2), axis=1)
        centres = np.array([points[labels == k].mean(axis=0) for k in range(10)])
    return centres


def perceptron(np, n):
    x = field(np, 8 * n, 32).astype(np.float32) - 0.5
    wanted = np.eye(10, dtype=np.float32)[np.argmax(x[:, :10], axis=1)]
    first, second = (0.2 * field(np, *s).astype(np.float32) - 0.1 for s in ((32, 128), (128, 10)))
    for _ in range(20):
        hidden = np.tanh(x @ first)
        scores = hidden @ second
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        error = (odds / odds.sum(axis=1, keepdims=True) - wanted) / len(x)
        first -= x.T @ (error @ second.T * (1 - hidden**2))
        second -= hidden.T @ error
    return first


WORKLOADS = (
    *(gray_scott, wave, life, lattice_boltzmann, spectral_phases, gravity, pendulum, implicit_heat),
    *(edges, blur_and_equalise, rotate, spectrogram, filter_and_resample),
    *(option_prices, k_means, perceptron),
)
