//! Latency by percentile as an SVG, a panel for each policy, on one logarithmic scale.

use crate::hey::PERCENTILES;
use crate::servers::Contender;

const PANEL_WIDTH: f64 = 440.0;
const LEFT: f64 = 60.0;
const STEP: f64 = 42.0;
const TOP: f64 = 40.0;
const BOTTOM: f64 = 280.0;

pub struct Line {
    pub policy: &'static str,
    pub contender: Contender,
    pub milliseconds: [f64; PERCENTILES.len()],
}

fn colour(contender: Contender) -> &'static str {
    match contender {
        Contender::Floor | Contender::StoredPatch(_) => "#777777",
        Contender::Slicegate | Contender::PlainBuild | Contender::Fence => "#0072b2",
        Contender::Baseline => "#cc79a7",
        Contender::PolicyServer => "#d55e00",
        Contender::Go | Contender::Python => "#009e73",
    }
}

fn text(x: f64, y: f64, anchor: &str, fill: &str, text: &str) -> String {
    format!(
        "<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\" fill=\"{fill}\">{text}</text>\n"
    )
}

pub fn latencies(title: &str, lines: &[Line]) -> String {
    let slowest = lines.iter().flat_map(|line| line.milliseconds).fold(2.0, f64::max) * 1.2;
    let y = |ms: f64| BOTTOM - (BOTTOM - TOP) * (ms.max(0.1) / 0.1).ln() / (slowest / 0.1).ln();
    let panels: Vec<_> = lines.chunk_by(|a, b| a.policy == b.policy).collect();
    let width = PANEL_WIDTH * panels.len() as f64;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"310\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    );
    for (panel, lines) in panels.into_iter().enumerate() {
        let x = |index: usize| PANEL_WIDTH * panel as f64 + LEFT + STEP * index as f64;
        let right = x(PERCENTILES.len() - 1);
        svg += &text(x(0), 20.0, "start", "black", &format!("{}: {title}", lines[0].policy));
        for ms in
            [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0].into_iter().filter(|ms| *ms < slowest)
        {
            svg += &format!("<path d=\"M{} {:.0}H{right}\" stroke=\"#e4e4e4\"/>\n", x(0), y(ms));
            svg += &text(x(0) - 6.0, y(ms) + 4.0, "end", "#555", &format!("{ms} ms"));
        }
        for (index, share) in PERCENTILES.iter().enumerate() {
            svg += &text(x(index), BOTTOM + 18.0, "middle", "#555", &format!("p{share}"));
        }
        let last = |line: &Line| line.milliseconds[PERCENTILES.len() - 1];
        let mut lines: Vec<&Line> = lines.iter().collect();
        lines.sort_by(|a, b| last(b).total_cmp(&last(a)));
        let mut label_y = 0.0_f64;
        for line in lines {
            let points = line
                .milliseconds
                .iter()
                .enumerate()
                .map(|(index, ms)| format!("{},{:.1} ", x(index), y(*ms)));
            let (points, colour) = (points.collect::<String>(), colour(line.contender));
            svg += &format!(
                "<polyline points=\"{points}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"2\"/>\n"
            );
            label_y = (y(last(line)) + 4.0).max(label_y + 13.0);
            svg += &text(right + 6.0, label_y, "start", colour, line.contender.name());
        }
    }
    svg + "</svg>\n"
}
