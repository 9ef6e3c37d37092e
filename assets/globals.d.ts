// What Dash and its component libraries put on the page.
declare const dash_clientside: any;
declare const L: any;
declare const Plotly: any;
