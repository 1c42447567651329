//! The address of a next page. The server chooses it, so it is followed only within the backend's `url`.

use crate::backend::fault::Fault;

pub fn is_address(next: &str) -> bool {
    ["http://", "https://", "/", "?"].iter().any(|start| next.starts_with(start)) && next.contains(['?', ':'])
}

/// The address with `rel="next"` in a `Link` header.
pub fn next_in(header: &str) -> Option<&str> {
    let links = header.split('<').filter_map(|link| link.split_once('>'));
    links.into_iter().find(|(_, about)| about.replace(['"', ' '], "").contains("rel=next")).map(|(address, _)| address)
}

/// The path to ask for below `base`. `list_path` is that of the first page.
///
/// Behind a proxy, a server names itself by an address that the browser does not know. Then only the query is taken.
pub fn path_of(next: &str, base: &str, list_path: &str) -> Result<String, Fault> {
    let (next, base) = (next.split('#').next().unwrap_or_default(), base.trim_end_matches('/'));
    let (route, (next_route, query)) =
        (list_path.split('?').next().unwrap_or_default(), next.split_once('?').unwrap_or((next, "")));
    if next_route.is_empty() || next_route.trim_end_matches('/').ends_with(route.trim_end_matches('/')) {
        return Ok(format!("{route}?{query}"));
    }
    let base_path =
        base.splitn(4, '/').nth(3).filter(|_| base.contains("://")).map_or(String::new(), |path| format!("/{path}"));
    let below = next.strip_prefix(base).or_else(|| next.strip_prefix(&base_path).filter(|_| !next.starts_with("//")));
    let climbs = |path: &str| {
        path.to_ascii_lowercase().replace("%2e", ".").contains("..")
            || path.contains(|c: char| c == '\\' || c.is_control())
    };
    let path = below.filter(|path| path.starts_with('/') && !climbs(next_route));
    path.map(String::from)
        .ok_or_else(|| Fault::unexpected("\"list.next\" leads outside the backend's \"url\", so it was not followed."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_next_page_is_only_ever_below_the_backends_address() {
        let follow = |next| path_of(next, "https://ops.example/api/", "/dead/?size=9").ok();
        for next in ["https://ops.example/api/dead/?c=1", "http://10.0.0.7:8000/v1/dead/?c=1", "/api/dead/?c=1", "?c=1"]
        {
            assert_eq!(follow(next).unwrap(), "/dead/?c=1");
        }
        assert_eq!(follow("/api/pages/2?c=1").unwrap(), "/pages/2?c=1");
        for next in [
            "https://other.example/api/x",
            "https://ops.example/api2/x",
            "https://ops.example/api/%2E./x",
            "//other.example/x?a",
            "/admin?a",
        ] {
            assert_eq!(follow(next), None, "{next}");
        }
    }
}
